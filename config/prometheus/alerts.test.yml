# promtool test rules config/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: UldaStorageFailing fires when it lasts, and not for a single failure
    interval: 1m
    input_series:
      - {series: 'ulda_refusals_total{reason="storage_failed", instance="a"}', values: 0+1x20}
      - {series: 'ulda_refusals_total{reason="storage_failed", instance="b"}', values: 0 0 1x18}
      - {series: 'ulda_refusals_total{reason="quota", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: UldaStorageFailing, eval_time: 5m, exp_alerts: []}
      - alertname: UldaStorageFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, reason: storage_failed, instance: a}
            exp_annotations:
              summary: Commands are refused because storage fails or cannot be reached.

  - name: UldaStorageFull fires for a single event, and then ends
    interval: 1m
    input_series:
      - {series: 'ulda_refusals_total{reason="storage_full", instance="a"}', values: 0 0 1x18}
      - {series: 'ulda_refusals_total{reason="quota", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - alertname: UldaStorageFull
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, reason: storage_full, instance: a}
            exp_annotations:
              summary: Writes are refused because storage is full.
      - {alertname: UldaStorageFull, eval_time: 10m, exp_alerts: []}

  - name: UldaWriteOutcomeUnknown fires for a single event, and then ends
    interval: 1m
    input_series:
      - {series: 'ulda_disconnects_total{reason="unknown_outcome", instance="a"}', values: 0 0 1x18}
      - {series: 'ulda_disconnects_total{reason="client_closed", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - alertname: UldaWriteOutcomeUnknown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, reason: unknown_outcome, instance: a}
            exp_annotations:
              summary: Storage failed during a write, so its clients were disconnected.
      - {alertname: UldaWriteOutcomeUnknown, eval_time: 10m, exp_alerts: []}

  - name: UldaPluginFailing fires when it lasts, and not for a single failure
    interval: 1m
    input_series:
      - {series: 'ulda_refusals_total{reason="plugin_failed", instance="a"}', values: 0+1x20}
      - {series: 'ulda_refusals_total{reason="plugin_failed", instance="b"}', values: 0 0 1x18}
      - {series: 'ulda_refusals_total{reason="quota", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: UldaPluginFailing, eval_time: 5m, exp_alerts: []}
      - alertname: UldaPluginFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, reason: plugin_failed, instance: a}
            exp_annotations:
              summary: Commands are refused because a plugin throws. The log has its stack.

  - name: UldaSpoolFailing fires for a single event, and then ends
    interval: 1m
    input_series:
      - {series: 'ulda_refusals_total{reason="spool_failed", instance="a"}', values: 0 0 1x18}
      - {series: 'ulda_refusals_total{reason="quota", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - alertname: UldaSpoolFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, reason: spool_failed, instance: a}
            exp_annotations:
              summary: Large transfers are refused. Check the spool directory and ulimit -n.
      - {alertname: UldaSpoolFailing, eval_time: 10m, exp_alerts: []}

  - name: UldaChangesMissed fires when it lasts, and not for a single failure
    interval: 1m
    input_series:
      - {series: 'ulda_disconnects_total{reason="missed_change", instance="a"}', values: 0+1x20}
      - {series: 'ulda_disconnects_total{reason="missed_change", instance="b"}', values: 0 0 1x18}
      - {series: 'ulda_disconnects_total{reason="client_closed", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: UldaChangesMissed, eval_time: 5m, exp_alerts: []}
      - alertname: UldaChangesMissed
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, reason: missed_change, instance: a}
            exp_annotations:
              summary: Watchers keep being disconnected because the change feed is down or behind.

  - name: UldaInternalError fires for a single event, and then ends
    interval: 1m
    input_series:
      - {series: 'ulda_disconnects_total{reason="internal_error", instance="a"}', values: 0 0 1x18}
      - {series: 'ulda_disconnects_total{reason="client_closed", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - alertname: UldaInternalError
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, reason: internal_error, instance: a}
            exp_annotations:
              summary: The server failed while serving a connection. The log has the stack.
      - {alertname: UldaInternalError, eval_time: 10m, exp_alerts: []}

  - name: UldaOverloaded fires for a single event, and then ends
    interval: 1m
    input_series:
      - {series: 'ulda_refusals_total{reason="overload", limit="read_bytes", instance="a"}', values: 0 0 1x18}
      - {series: 'ulda_refusals_total{reason="quota", instance="b"}', values: 0+9x20}
    alert_rule_test:
      - alertname: UldaOverloaded
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, reason: overload, instance: a, limit: read_bytes}
            exp_annotations:
              summary: Clients are refused because the budget read_bytes is full.
      - {alertname: UldaOverloaded, eval_time: 10m, exp_alerts: []}

  - name: UldaBudgetNearlyFull fires for a budget that stays full, and not for a burst
    interval: 1m
    input_series:
      - {series: 'ulda_budget_used{budget="connections"}', values: 95x20}
      - {series: 'ulda_budget_limit{budget="connections"}', values: 100x20}
      - {series: 'ulda_budget_used{budget="read_bytes"}', values: 100x5 10x14}
      - {series: 'ulda_budget_limit{budget="read_bytes"}', values: 100x20}
    alert_rule_test:
      - {alertname: UldaBudgetNearlyFull, eval_time: 5m, exp_alerts: []}
      - alertname: UldaBudgetNearlyFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, budget: connections}
            exp_annotations:
              summary: The budget connections stays over 90% full.

  - name: UldaStorageSlow fires for a slow server, and not for a quick or an idle one
    interval: 1m
    input_series:
      - {series: 'ulda_storage_calls_seconds_bucket{call="apply", le="0.5", instance="slow"}', values: 0+80x20}
      - {series: 'ulda_storage_calls_seconds_count{call="apply", instance="slow"}', values: 0+100x20}
      - {series: 'ulda_storage_calls_seconds_bucket{call="apply", le="0.5", instance="quick"}', values: 0+95x20}
      - {series: 'ulda_storage_calls_seconds_count{call="apply", instance="quick"}', values: 0+100x20}
      - {series: 'ulda_storage_calls_seconds_bucket{call="apply", le="0.5", instance="idle"}', values: 7x20}
      - {series: 'ulda_storage_calls_seconds_count{call="apply", instance="idle"}', values: 9x20}
    alert_rule_test:
      - alertname: UldaStorageSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: Over a tenth of the storage calls take more than half a second.

  - name: UldaJournalConsumerBehind fires once for all servers, and not for a consumer that catches up
    interval: 1m
    input_series:
      - {series: 'ulda_journal_lag{job="app", consumer="index", instance="a"}', values: 20000x20}
      - {series: 'ulda_journal_lag{job="app", consumer="index", instance="b"}', values: 20000x20}
      - {series: 'ulda_journal_lag{job="app", consumer="billing", instance="a"}', values: 20000-1000x20}
    alert_rule_test:
      - alertname: UldaJournalConsumerBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: app, consumer: index}
            exp_annotations:
              summary: The journal consumer index stays over 10,000 entries behind.
