# Prometheus alert rules for ulda4j. docs/monitoring.md describes the metrics.
#
# A rule that looks back 5 minutes and waits for 6 lets a single failure pass.
groups:
  - name: ulda4j
    rules:
      - alert: UldaStorageFailing
        expr: increase(ulda_refusals_total{reason="storage_failed"}[5m]) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: Commands are refused because storage fails or cannot be reached.

      - alert: UldaStorageFull
        expr: increase(ulda_refusals_total{reason="storage_full"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Writes are refused because storage is full.

      - alert: UldaWriteOutcomeUnknown
        expr: increase(ulda_disconnects_total{reason="unknown_outcome"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Storage failed during a write, so its clients were disconnected.

      - alert: UldaPluginFailing
        expr: increase(ulda_refusals_total{reason="plugin_failed"}[5m]) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: Commands are refused because a plugin throws. The log has its stack.

      - alert: UldaSpoolFailing
        expr: increase(ulda_refusals_total{reason="spool_failed"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Large transfers are refused. Check the spool directory and ulimit -n.

      - alert: UldaChangesMissed
        expr: increase(ulda_disconnects_total{reason="missed_change"}[5m]) > 0
        for: 6m
        labels: {severity: warning}
        annotations:
          summary: Watchers keep being disconnected because the change feed is down or behind.

      - alert: UldaInternalError
        expr: increase(ulda_disconnects_total{reason="internal_error"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The server failed while serving a connection. The log has the stack.

      - alert: UldaOverloaded
        expr: increase(ulda_refusals_total{reason="overload"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Clients are refused because the budget {{ $labels.limit }} is full.

      - alert: UldaBudgetNearlyFull
        expr: ulda_budget_used / ulda_budget_limit > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The budget {{ $labels.budget }} stays over 90% full.

      - alert: UldaStorageSlow
        expr: >
          sum without (call, le) (rate(ulda_storage_calls_seconds_bucket{le="0.5"}[5m]))
          / sum without (call) (rate(ulda_storage_calls_seconds_count[5m])) < 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the storage calls take more than half a second.

      - alert: UldaJournalConsumerBehind
        expr: max by (job, consumer) (ulda_journal_lag) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The journal consumer {{ $labels.consumer }} stays over 10,000 entries behind.
