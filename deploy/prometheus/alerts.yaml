groups:
  - name: tool-gateway-service
    rules:
      - alert: GatewayDown
        expr: absent(up{job="tool-gateway"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica can be scraped. Check that they run, and that the metrics key is valid.

      - alert: GatewayReplicaDown
        expr: up{job="tool-gateway"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: GatewayRequestsFailing
        expr: |
          sum by (job) (rate(gateway_http_requests_total{code=~"5..", route!~"/metrics|/healthz|/readyz"}[5m]))
            / sum by (job) (rate(gateway_http_requests_total{route!~"/metrics|/healthz|/readyz"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests get a 5xx."

      - alert: GatewayNotReady
        expr: sum by (job, instance) (rate(gateway_http_requests_total{route="/readyz", code="503"}[1m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps failing its readiness probe. Check Postgres."

      - alert: GatewayOverloaded
        expr: sum by (job) (rate(gateway_http_requests_total{code="429"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Requests are refused with 429. Add replicas, or raise the in-flight limits.

      - alert: GatewayToolsFileBroken
        expr: gateway_tools_file_reload_failed == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot apply its tools files. It serves the earlier tools, and may fail to restart."

  - name: tool-gateway-ledger
    rules:
      - alert: GatewayResultsNotRecorded
        expr: gateway_ledger_held_results > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value }} results in memory. Bring Postgres back, and do not restart the replica."

      - alert: GatewayCommitsFailing
        expr: sum by (job) (rate(gateway_ledger_commit_failures_total[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Commits to Postgres keep failing.

      - alert: GatewayCommitsSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(gateway_ledger_commit_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One commit in a hundred takes over 250 ms, and every call waits for one.

      # A series appears with its first call, which increase() cannot see.
      - alert: GatewayCallsInterrupted
        expr: |
          sum by (job, tool) (
            increase(gateway_tool_calls_total{outcome="interrupted"}[15m]) > 0
              or (gateway_tool_calls_total{outcome="interrupted"} unless last_over_time(gateway_tool_calls_total{outcome="interrupted"}[1h] offset 15m))
          )
        labels: { severity: warning }
        annotations:
          summary: Calls of {{ $labels.tool }} were interrupted. Check whether they took effect.

  - name: tool-gateway-tools
    rules:
      - alert: GatewayToolFailing
        expr: |
          sum by (job, tool) (increase(gateway_tool_calls_total{outcome=~"tool_error|unavailable|timeout"}[10m]))
            / (sum by (job, tool) (increase(gateway_tool_calls_total[10m])) >= 10) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.tool }} fail."

      - alert: GatewayToolCalledWrongly
        expr: |
          sum by (job, tool) (increase(gateway_tool_calls_total{outcome="invalid_input"}[1h]))
            / (sum by (job, tool) (increase(gateway_tool_calls_total[1h])) >= 20) > 0.25
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.tool }} have invalid input. Improve its description or schema."

      - alert: GatewayApprovalsWaiting
        expr: max by (job) (gateway_approvals_pending) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} calls await approval, and the inbox has not been empty for an hour."

      - alert: GatewayQueueBacklog
        expr: max by (job) (gateway_tool_calls_queued) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} calls are queued."
