image:
  # Required: where you pushed the image, and the 40-character commit SHA that it was built from.
  repository: ''
  tag: ''
  # Optional, sha256:…; it pins the bytes as well.
  digest: ''
  pullPolicy: IfNotPresent
  # Names of existing Secrets.
  pullSecrets: []

# ro or rw. rw needs secrets.HQ_MCP_DATABASE_URL.
mode: ro
# human or bot. A bot serves only REST and the probes, and needs deploymentConfigRevision.
profile: human
# A lower-case UUID that names this set of values; /healthz shows it.
deploymentConfigRevision: ''

# Variables of .env.example that are not secret, such as SHM_BASE_URL.
settings: {}

# Secret variables, each from a key of an existing Secret. They are mounted as files; the chart creates no Secret.
#   SHM_ADMIN_AUTH: { name: hq-mcp, key: shm-admin-auth }
# HQ_MCP_CALLERS is the callers file, which also holds the OIDC rules.
secrets: {}

replicaCount: 2
# How long a stopping pod goes on serving, while Services and the Ingress take it out.
drainDelaySeconds: 10
# By default the drain delay, the longest apply and 15 seconds more. A shorter one is refused.
terminationGracePeriodSeconds: null

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

# `hq-mcp worker`: jobs, checks and alerts, without a port. The servers run them too, so it adds capacity, and
# keeps them going with replicaCount 0. It needs secrets.HQ_MCP_DATABASE_URL.
worker:
  enabled: false
  replicaCount: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

# The state directory, which is lost with the pod. With PostgreSQL nothing is kept there.
stateSizeLimit: 1Gi

service:
  port: 80

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Rate limits and upstream concurrency are counted in each replica, so they grow with the replicas.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 5
  targetCPUUtilizationPercentage: 200

networkPolicy:
  enabled: true
  # Who may connect: by default, the pods of this namespace. Add your ingress controller and Prometheus.
  # An empty list admits nobody.
  ingressFrom:
    - podSelector: {}
  # Where the pods may connect, besides DNS. Narrow it to your systems' addresses.
  egress:
    - ports:
        - { protocol: TCP, port: 443 }
        - { protocol: TCP, port: 5432 }
  # More rules, each added only when its secret is set. Telegram and an https webhook use port 443 above,
  # so give them rules here if you narrow that.
  secretEgress:
    HQ_MCP_CUSTOMER_BOT_TOKEN: []
    HQ_MCP_OPERATOR_BOT_TOKEN: []
    HQ_MCP_SMTP_URL:
      - ports: [{ protocol: TCP, port: 465 }, { protocol: TCP, port: 587 }]
    HQ_MCP_ALERT_WEBHOOK_URL: []
    HQ_MCP_PROBE_URLS:
      - ports: [{ protocol: TCP, port: 9115 }]

ingress:
  enabled: false
  className: ''
  # It also sets HQ_MCP_PUBLIC_URL, unless settings does.
  host: ''
  # An existing TLS Secret. Without one, the controller's default certificate is used.
  tlsSecret: ''
  annotations: {}

serviceMonitor:
  enabled: false
  # A key of an existing Secret that holds one caller's bare token.
  token: { name: '', key: '' }
  interval: 30s
  labels: {}

# For instance a ConfigMap with a private CA, which settings.NODE_EXTRA_CA_CERTS then names.
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
