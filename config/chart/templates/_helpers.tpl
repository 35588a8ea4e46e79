{{- define "hq-mcp.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "hq-mcp.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hq-mcp.labels" -}}
{{ include "hq-mcp.selector" . }}
app.kubernetes.io/version: {{ .Values.image.tag | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{- define "hq-mcp.workerName" -}}
{{- include "hq-mcp.name" . | trunc 56 | trimSuffix "-" }}-worker
{{- end }}

{{/* Another name, so that neither the Service nor the servers' Deployment selects a worker. */}}
{{- define "hq-mcp.workerSelector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}-worker
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hq-mcp.workerLabels" -}}
{{- merge (include "hq-mcp.workerSelector" . | fromYaml) (include "hq-mcp.labels" . | fromYaml) | toYaml }}
{{- end }}

{{/* A port is part of a secret URL, so the usual ones are opened for each channel that is configured. */}}
{{- define "hq-mcp.egress" -}}
- ports:
    - { protocol: UDP, port: 53 }
    - { protocol: TCP, port: 53 }
{{- with .Values.networkPolicy.egress }}
{{ toYaml . }}
{{- end }}
{{- range $name, $rules := .Values.networkPolicy.secretEgress }}
{{- if and $rules (hasKey $.Values.secrets $name) }}
{{ toYaml $rules }}
{{- end }}
{{- end }}
{{- end }}

{{- define "hq-mcp.metadata" -}}
name: {{ include "hq-mcp.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "hq-mcp.labels" . | nindent 2 }}
{{- end }}

{{/* The longest apply waits 30 s for its lock, redrafts and writes in a call's time each, and reads back for 35 s. */}}
{{- define "hq-mcp.gracePeriod" -}}
{{- $callSeconds := divf (.Values.settings.HQ_MCP_CALL_TIMEOUT_MS | default 45000) 1000 | ceil | int }}
{{- $needed := add .Values.drainDelaySeconds 30 (mul 2 $callSeconds) 35 15 }}
{{- $given := .Values.terminationGracePeriodSeconds }}
{{- if kindIs "invalid" $given }}
{{- $needed }}
{{- else if lt (int64 $given) $needed }}
{{- fail (printf "terminationGracePeriodSeconds: expected %d or more, or a pod could be killed in mid-apply" $needed) }}
{{- else }}
{{- int64 $given }}
{{- end }}
{{- end }}

{{/* The container's variables, as a map. */}}
{{- define "hq-mcp.variables" -}}
{{- $variables := dict "HQ_MCP_MODE" .Values.mode "HQ_MCP_PROFILE" .Values.profile "HQ_MCP_DRAIN_DELAY_MS" (mul .Values.drainDelaySeconds 1000) }}
{{- with .Values.deploymentConfigRevision }}
{{- $_ := set $variables "HQ_MCP_DEPLOYMENT_CONFIG_REVISION" . }}
{{- end }}
{{- if .Values.ingress.enabled }}
{{- $_ := set $variables "HQ_MCP_PUBLIC_URL" (printf "https://%s" .Values.ingress.host) }}
{{- end }}
{{- range $name, $_ := .Values.secrets }}
{{- $_ := set $variables (printf "%s_FILE" $name) (printf "/run/secrets/hq-mcp/%s" $name) }}
{{- end }}
{{- mergeOverwrite $variables .Values.settings | toJson }}
{{- end }}
