image:
  repository: registry.example.com/hq-mcp
  tag: 0123456789abcdef0123456789abcdef01234567
  pullSecrets: [registry]
mode: rw
settings:
  SHM_BASE_URL: https://billing.example.com/shm/v1
  REMNA_BASE_URL: https://panel.example.com
  HQ_MCP_MAX_DAILY_AMOUNT: 1000000
  HETZNER_READ_ONLY: true
  NODE_EXTRA_CA_CERTS: /etc/hq-mcp/ca/ca.crt
  HQ_MCP_SMTP_FROM: support@example.com
  HQ_MCP_OPERATOR_TELEGRAM_IDS: anna:123456789
secrets:
  SHM_ADMIN_AUTH: { name: hq-mcp, key: shm-admin-auth }
  REMNA_API_TOKEN: { name: hq-mcp, key: remna-api-token }
  HETZNER_API_TOKEN: { name: hq-mcp, key: hetzner-api-token }
  HQ_MCP_CALLERS: { name: hq-mcp-callers, key: callers.yaml }
  HQ_MCP_DATABASE_URL: { name: hq-mcp-database, key: uri }
  HQ_MCP_STORE_KEY: { name: hq-mcp, key: store-key }
  HQ_MCP_CUSTOMER_BOT_TOKEN: { name: hq-mcp, key: customer-bot-token }
  HQ_MCP_SMTP_URL: { name: hq-mcp, key: smtp-url }
  HQ_MCP_OPERATOR_BOT_TOKEN: { name: hq-mcp, key: operator-bot-token }
  HQ_MCP_ALERT_WEBHOOK_URL: { name: hq-mcp, key: alert-webhook-url }
  HQ_MCP_ALERT_WEBHOOK_SECRET: { name: hq-mcp, key: alert-webhook-secret }
  HQ_MCP_PANEL_WEBHOOK_SECRET: { name: hq-mcp, key: panel-webhook-secret }
  HQ_MCP_PROBE_URLS: { name: hq-mcp, key: probe-urls }
worker: { enabled: true }
autoscaling: { enabled: true }
ingress: { enabled: true, className: nginx, host: hq.example.com, tlsSecret: hq-mcp-tls }
serviceMonitor:
  enabled: true
  token: { name: hq-mcp, key: prometheus-token }
  labels: { release: prometheus }
networkPolicy:
  ingressFrom:
    - namespaceSelector:
        matchExpressions:
          - { key: kubernetes.io/metadata.name, operator: In, values: [ingress-nginx, monitoring] }
extraVolumes:
  - { name: ca, configMap: { name: private-ca } }
extraVolumeMounts:
  - { name: ca, mountPath: /etc/hq-mcp/ca, readOnly: true }
podLabels: { team: support }
nodeSelector: { kubernetes.io/os: linux }
