# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: one replica goes, then the other
    interval: 1m
    input_series:
      - { series: 'up{job="tool-gateway", instance="a"}', values: 1 0x30 }
      - { series: 'up{job="tool-gateway", instance="b"}', values: 1x10 0x20 }
    alert_rule_test:
      - { alertname: GatewayReplicaDown, eval_time: 4m, exp_alerts: [] }
      - alertname: GatewayReplicaDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, job: tool-gateway, instance: a }
            exp_annotations: { summary: "a cannot be scraped." }
      - { alertname: GatewayDown, eval_time: 10m, exp_alerts: [] }
      - alertname: GatewayDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No replica can be scraped. Check that they run, and that the metrics key is valid." }

  - name: a 5xx counts, and a failed probe has an alert of its own
    interval: 1m
    input_series:
      - { series: 'gateway_http_requests_total{job="g", instance="a", route="/v1/invoke", code="200"}', values: 0+60x40 }
      - { series: 'gateway_http_requests_total{job="g", instance="a", route="/v1/invoke", code="503"}', values: 0x20 60+60x20 }
      - { series: 'gateway_http_requests_total{job="g", instance="a", route="/readyz", code="503"}', values: 0+60x40 }
    alert_rule_test:
      - { alertname: GatewayRequestsFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: GatewayRequestsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, job: g }
            exp_annotations: { summary: "50% of requests get a 5xx." }
      - { alertname: GatewayNotReady, eval_time: 2m, exp_alerts: [] }
      - alertname: GatewayNotReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, job: g, instance: a }
            exp_annotations: { summary: "a keeps failing its readiness probe. Check Postgres." }

  - name: a burst of 429 passes, and a lasting one does not
    interval: 1m
    input_series:
      - { series: 'gateway_http_requests_total{job="g", instance="a", route="/v1/invoke", code="429"}', values: 0 50x20 60+10x20 }
    alert_rule_test:
      - { alertname: GatewayOverloaded, eval_time: 15m, exp_alerts: [] }
      - alertname: GatewayOverloaded
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations: { summary: "Requests are refused with 429. Add replicas, or raise the in-flight limits." }

  - name: a tools file stays broken
    interval: 1m
    input_series:
      - { series: 'gateway_tools_file_reload_failed{instance="a"}', values: 0 1 1 0 1x10 }
    alert_rule_test:
      - { alertname: GatewayToolsFileBroken, eval_time: 7m, exp_alerts: [] }
      - alertname: GatewayToolsFileBroken
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: "a cannot apply its tools files. It serves the earlier tools, and may fail to restart." }

  - name: Postgres goes away
    interval: 1m
    input_series:
      - { series: 'gateway_ledger_held_results{instance="a"}', values: 0x10 3x10 }
      - { series: 'gateway_ledger_commit_failures_total{job="g"}', values: 0 1x9 5+5x10 }
    alert_rule_test:
      - { alertname: GatewayResultsNotRecorded, eval_time: 10m, exp_alerts: [] }
      - alertname: GatewayResultsNotRecorded
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: "a holds 3 results in memory. Bring Postgres back, and do not restart the replica." }
      - { alertname: GatewayCommitsFailing, eval_time: 8m, exp_alerts: [] }
      - alertname: GatewayCommitsFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: { severity: critical, job: g }
            exp_annotations: { summary: "Commits to Postgres keep failing." }

  - name: commits slow down
    interval: 1m
    input_series:
      - { series: 'gateway_ledger_commit_duration_seconds_bucket{job="g", le="0.25"}', values: 0+100x20 2050+50x20 }
      - { series: 'gateway_ledger_commit_duration_seconds_bucket{job="g", le="0.5"}', values: 0+100x41 }
      - { series: 'gateway_ledger_commit_duration_seconds_bucket{job="g", le="+Inf"}', values: 0+100x41 }
    alert_rule_test:
      - { alertname: GatewayCommitsSlow, eval_time: 20m, exp_alerts: [] }
      - alertname: GatewayCommitsSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations: { summary: "One commit in a hundred takes over 250 ms, and every call waits for one." }

  - name: the first interrupted call is noticed, and so is the next
    interval: 1m
    input_series:
      - { series: 'gateway_tool_calls_total{job="g", tool="pay", outcome="interrupted"}', values: _x5 1x30 2x10 }
    alert_rule_test:
      - { alertname: GatewayCallsInterrupted, eval_time: 4m, exp_alerts: [] }
      - alertname: GatewayCallsInterrupted
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, tool: pay }
            exp_annotations: { summary: "Calls of pay were interrupted. Check whether they took effect." }
      - { alertname: GatewayCallsInterrupted, eval_time: 30m, exp_alerts: [] }
      - alertname: GatewayCallsInterrupted
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, tool: pay }
            exp_annotations: { summary: "Calls of pay were interrupted. Check whether they took effect." }

  - name: only a tool with enough calls is judged
    interval: 1m
    input_series:
      - { series: 'gateway_tool_calls_total{job="g", tool="down", outcome="unavailable"}', values: 0+3x90 }
      - { series: 'gateway_tool_calls_total{job="g", tool="down", outcome="success"}', values: 0+1x90 }
      - { series: 'gateway_tool_calls_total{job="g", tool="vague", outcome="invalid_input"}', values: 0+2x90 }
      - { series: 'gateway_tool_calls_total{job="g", tool="vague", outcome="success"}', values: 0+2x90 }
      - { series: 'gateway_tool_calls_total{job="g", tool="rare", outcome="timeout"}', values: 0+0.1x90 }
      - { series: 'gateway_tool_calls_total{job="g", tool="rare", outcome="invalid_input"}', values: 0+0.05x90 }
    alert_rule_test:
      - alertname: GatewayToolFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job: g, tool: down }
            exp_annotations: { summary: "75% of the calls of down fail." }
      - alertname: GatewayToolCalledWrongly
        eval_time: 80m
        exp_alerts:
          - exp_labels: { severity: info, job: g, tool: vague }
            exp_annotations: { summary: "50% of the calls of vague have invalid input. Improve its description or schema." }

  - name: totals that every replica reports are not added up
    interval: 1m
    input_series:
      - { series: 'gateway_approvals_pending{job="g", instance="a"}', values: 2x70 }
      - { series: 'gateway_approvals_pending{job="g", instance="b"}', values: 2x70 }
      - { series: 'gateway_tool_calls_queued{job="g", instance="a"}', values: 60x30 150x40 }
      - { series: 'gateway_tool_calls_queued{job="g", instance="b"}', values: 60x30 150x40 }
    alert_rule_test:
      - { alertname: GatewayApprovalsWaiting, eval_time: 59m, exp_alerts: [] }
      - alertname: GatewayApprovalsWaiting
        eval_time: 61m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations: { summary: "2 calls await approval, and the inbox has not been empty for an hour." }
      - { alertname: GatewayQueueBacklog, eval_time: 30m, exp_alerts: [] }
      - alertname: GatewayQueueBacklog
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning, job: g }
            exp_annotations: { summary: "150 calls are queued." }
