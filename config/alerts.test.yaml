rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'hq_mcp_backend_up{system="shm"}', values: 0x30 }
    alert_rule_test:
      - { eval_time: 1m, alertname: HqMcpBackendDown, exp_alerts: [] }
      - eval_time: 20m
        alertname: HqMcpBackendDown
        exp_alerts:
          - exp_labels: { system: shm, severity: critical }
            exp_annotations:
              summary: 'shm does not answer, or refuses our credentials.'
  - interval: 1m
    input_series:
      - { series: 'hq_mcp_store_up', values: 0x30 }
    alert_rule_test:
      - { eval_time: 1m, alertname: HqMcpStoreDown, exp_alerts: [] }
      - eval_time: 20m
        alertname: HqMcpStoreDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 'The store is down, so writes are refused.'
  - interval: 1m
    input_series:
      - { series: 'hq_mcp_unclosed_attempts', values: 1x30 }
    alert_rule_test:
      - { eval_time: 1m, alertname: HqMcpUnclosedAttempt, exp_alerts: [] }
      - eval_time: 20m
        alertname: HqMcpUnclosedAttempt
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: 'A write has no known outcome. Read ops_audit, then run hq-mcp settle.'
  - interval: 1m
    input_series:
      - { series: 'hq_mcp_callers_file_valid', values: 0x30 }
    alert_rule_test:
      - { eval_time: 1m, alertname: HqMcpCallersFileBroken, exp_alerts: [] }
      - eval_time: 20m
        alertname: HqMcpCallersFileBroken
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 'The callers or tokens file is invalid, and its tokens are rejected; the log says why.'
  - interval: 1m
    input_series:
      - { series: 'hq_mcp_calls_total{caller="bot",outcome="budget"}', values: 0+60x30 }
    alert_rule_test:
      - { eval_time: 1m, alertname: HqMcpCallerLimited, exp_alerts: [] }
      - eval_time: 20m
        alertname: HqMcpCallerLimited
        exp_alerts:
          - exp_labels: { caller: bot, severity: warning }
            exp_annotations:
              summary: 'A caller keeps running into its limits.'
