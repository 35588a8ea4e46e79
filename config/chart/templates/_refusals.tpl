{{/* Values that would lose state, expose a secret, or give pods that cannot start. */}}
{{- define "hq-mcp.refusals" -}}
{{- $secrets := .Values.secrets }}
{{- $secretNames := list "SHM_ADMIN_AUTH" "SHM_HEADERS" "REMNA_API_TOKEN" "REMNA_HEADERS" "HETZNER_API_TOKEN" "HQ_MCP_CUSTOMER_BOT_TOKEN" "HQ_MCP_SMTP_URL" "HQ_MCP_GUARD_HOOK_TOKEN" "HQ_MCP_PROBE_URLS" "HQ_MCP_PANEL_WEBHOOK_SECRET" "HQ_MCP_OPERATOR_BOT_TOKEN" "HQ_MCP_ALERT_WEBHOOK_URL" "HQ_MCP_ALERT_WEBHOOK_SECRET" "HQ_MCP_NODE_SECRET_KEY" "HQ_MCP_MYSQL_URL" "HQ_MCP_POSTGRES_URL" "HQ_MCP_HTTP_TOKENS" "HQ_MCP_DATABASE_URL" "HQ_MCP_STORE_KEY" "HQ_MCP_PREVIOUS_STORE_KEY" "HQ_MCP_CALLERS" }}
{{- $ownNames := list "HQ_MCP_MODE" "HQ_MCP_PROFILE" "HQ_MCP_DEPLOYMENT_CONFIG_REVISION" "HQ_MCP_IMAGE_REVISION" "HQ_MCP_DRAIN_DELAY_MS" "HQ_MCP_HTTP_HOST" "HQ_MCP_HTTP_PORT" "HQ_MCP_STATE_DIR" }}
{{- range $name, $_ := .Values.settings }}
{{- if has (trimSuffix "_FILE" $name) $secretNames }}
{{- fail (printf "settings.%s: this is a secret; name an existing Secret under secrets.%s" $name (trimSuffix "_FILE" $name)) }}
{{- else if has $name $ownNames }}
{{- fail (printf "settings.%s: the chart or the image sets this; see values.yaml" $name) }}
{{- end }}
{{- end }}
{{- if and (eq .Values.mode "rw") (not $secrets.HQ_MCP_DATABASE_URL) }}
{{- fail "mode rw needs PostgreSQL (secrets.HQ_MCP_DATABASE_URL): plans, caps and the journal must be shared, and outlive a pod" }}
{{- end }}
{{- if and .Values.worker.enabled (not $secrets.HQ_MCP_DATABASE_URL) }}
{{- fail "worker needs PostgreSQL (secrets.HQ_MCP_DATABASE_URL): it shares jobs and incidents with the servers" }}
{{- end }}
{{- if and (or $secrets.HQ_MCP_OPERATOR_BOT_TOKEN $secrets.HQ_MCP_ALERT_WEBHOOK_URL) (not $secrets.HQ_MCP_DATABASE_URL) }}
{{- fail "alerts need PostgreSQL (secrets.HQ_MCP_DATABASE_URL): without it every pod sends each alert, and loses its outbox" }}
{{- end }}
{{- if and $secrets.HQ_MCP_ALERT_WEBHOOK_URL (not $secrets.HQ_MCP_ALERT_WEBHOOK_SECRET) }}
{{- fail "secrets.HQ_MCP_ALERT_WEBHOOK_URL needs secrets.HQ_MCP_ALERT_WEBHOOK_SECRET" }}
{{- end }}
{{- if not (or $secrets.SHM_ADMIN_AUTH $secrets.REMNA_API_TOKEN $secrets.HETZNER_API_TOKEN) }}
{{- fail "secrets: expected at least one backend (SHM_ADMIN_AUTH, REMNA_API_TOKEN or HETZNER_API_TOKEN)" }}
{{- end }}
{{- if not (or $secrets.HQ_MCP_HTTP_TOKENS $secrets.HQ_MCP_CALLERS) }}
{{- fail "nobody could call: expected secrets.HQ_MCP_HTTP_TOKENS or secrets.HQ_MCP_CALLERS" }}
{{- end }}
{{- if and (eq .Values.profile "bot") (not .Values.deploymentConfigRevision) }}
{{- fail "profile bot needs deploymentConfigRevision" }}
{{- end }}
{{- if and (eq .Values.profile "bot") .Values.serviceMonitor.enabled }}
{{- fail "serviceMonitor: profile bot serves no /metrics" }}
{{- end }}
{{- end }}
