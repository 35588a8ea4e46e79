{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hq-mcp.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hq-mcp.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty "from" would admit everybody. */}}
  {{- with .Values.networkPolicy.ingressFrom }}
  ingress:
    - from:
        {{- toYaml . | nindent 8 }}
      ports:
        - { protocol: TCP, port: 42480 }
  {{- end }}
  egress:
    {{- include "hq-mcp.egress" . | nindent 4 }}
{{- if .Values.worker.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "hq-mcp.workerName" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "hq-mcp.workerLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hq-mcp.workerSelector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "hq-mcp.egress" . | nindent 4 }}
{{- end }}
{{- end }}
