{{/* The pod of a server, or with isWorker that of a worker, which listens on no port. */}}
{{- define "hq-mcp.podTemplate" -}}
{{- $isWorker := hasKey . "isWorker" -}}
metadata:
  labels:
    {{- merge (include (ternary "hq-mcp.workerLabels" "hq-mcp.labels" $isWorker) . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "hq-mcp.name" . }}
  automountServiceAccountToken: false
  # A Service named hq-mcp-http would otherwise set HQ_MCP_HTTP_PORT to a URL.
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ include "hq-mcp.gracePeriod" . }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: { type: RuntimeDefault }
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  containers:
    - name: hq-mcp
      image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      env:
        {{- /* Numbers go through JSON, because a template prints 1000000 as 1e+06. */}}
        {{- range $name, $value := include "hq-mcp.variables" . | fromJson }}
        - name: {{ $name }}
          value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
        {{- end }}
      {{- if $isWorker }}
      args: [worker]
      {{- else }}
      ports:
        - { name: http, containerPort: 42480 }
      startupProbe:
        httpGet: { path: /livez, port: http }
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: { path: /livez, port: http }
        periodSeconds: 15
        timeoutSeconds: 10
        failureThreshold: 4
      readinessProbe:
        httpGet: { path: /readyz, port: http }
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 2
      {{- end }}
      resources:
        {{- toYaml (ternary .Values.worker.resources .Values.resources $isWorker) | nindent 8 }}
      volumeMounts:
        # Whole, without subPath, so that a changed Secret reaches a running pod.
        - { name: secrets, mountPath: /run/secrets/hq-mcp, readOnly: true }
        - { name: state, mountPath: /var/lib/hq-mcp }
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: secrets
      projected:
        # 0440: root owns the files, and the process reads them through fsGroup.
        defaultMode: 288
        sources:
          {{- range $name, $secret := .Values.secrets }}
          - secret:
              name: {{ quote $secret.name }}
              items:
                - { key: {{ quote $secret.key }}, path: {{ $name }} }
          {{- end }}
    - name: state
      emptyDir: { sizeLimit: {{ quote .Values.stateSizeLimit }} }
    {{- with .Values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include (ternary "hq-mcp.workerSelector" "hq-mcp.selector" $isWorker) . | nindent 10 }}
  {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end }}
