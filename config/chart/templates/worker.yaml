{{- if .Values.worker.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "hq-mcp.workerName" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "hq-mcp.workerLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.worker.replicaCount }}
  selector:
    matchLabels:
      {{- include "hq-mcp.workerSelector" . | nindent 6 }}
  template:
    {{- include "hq-mcp.podTemplate" (merge (dict "isWorker" true) .) | nindent 4 }}
{{- end }}
