groups:
  - name: hq-mcp
    rules:
      - alert: HqMcpBackendDown
        expr: hq_mcp_backend_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.system }} does not answer, or refuses our credentials.'
      - alert: HqMcpStoreDown
        expr: hq_mcp_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'The store is down, so writes are refused.'
      - alert: HqMcpUnclosedAttempt
        expr: hq_mcp_unclosed_attempts > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'A write has no known outcome. Read ops_audit, then run hq-mcp settle.'
      - alert: HqMcpCallersFileBroken
        expr: hq_mcp_callers_file_valid == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The callers or tokens file is invalid, and its tokens are rejected; the log says why.'
      - alert: HqMcpCallerLimited
        expr: sum by (caller) (rate(hq_mcp_calls_total{outcome="budget"}[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'A caller keeps running into its limits.'
      - alert: HqMcpIncident
        expr: max by (resource, name, kind, severity) (hq_mcp_incident_open{silenced="false"})
        annotations:
          summary: '{{ $labels.name }}: {{ $labels.kind }}. Read incident_list.'
      - alert: HqMcpMonitorStalled
        expr: time() - max(hq_mcp_monitor_last_cycle_timestamp_seconds) > 600
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The monitor has completed no check cycle for ten minutes.'
