apiVersion: v1
kind: Service
metadata:
  {{- include "hq-mcp.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "hq-mcp.selector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
