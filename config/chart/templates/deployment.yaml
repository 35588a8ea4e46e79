{{- include "hq-mcp.refusals" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hq-mcp.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "hq-mcp.selector" . | nindent 6 }}
  template:
    {{- include "hq-mcp.podTemplate" . | nindent 4 }}
