apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hq-mcp.metadata" . | nindent 2 }}
automountServiceAccountToken: false
