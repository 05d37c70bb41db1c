rule_files: [../../ops/prometheus/rules.yml]
evaluation_interval: 1m
tests:
  - name: a dead daemon
    interval: 1m
    input_series:
      - {series: 'up{job="slopewatch"}', values: 1x4 0x10}
    alert_rule_test:
      - {eval_time: 6m, alertname: SlopewatchDown, exp_alerts: []}
      - eval_time: 8m
        alertname: SlopewatchDown
        exp_alerts: &down
          - exp_labels: {job: slopewatch, severity: critical}
            exp_annotations: {summary: Slopewatch does not answer. See journalctl -u slopewatch.}

  - name: a daemon that is not scraped at all
    interval: 1m
    input_series: []
    alert_rule_test:
      - {eval_time: 3m, alertname: SlopewatchDown, exp_alerts: *down}

  - name: the leader stalls beside a standby
    interval: 1m
    input_series:
      - {series: 'slopewatch_leading{instance="a"}', values: 1x20}
      - {series: 'slopewatch_stalled{instance="a"}', values: 0x9 1x10}
      - {series: 'slopewatch_leading{instance="b"}', values: 0x20}
      - {series: 'slopewatch_stalled{instance="b"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: SlopewatchNotWatching, exp_alerts: []}
      - eval_time: 13m
        alertname: SlopewatchNotWatching
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Slopewatch answers, but every daemon is stalled or on standby.

  - name: each source is stale by its own limit
    interval: 1m
    input_series:
      - {series: 'slopewatch_source_last_success_timestamp_seconds{source="usgs"}', values: 60x30}
      - {series: 'slopewatch_source_stale_after_seconds{source="usgs"}', values: 600x30}
      - {series: 'slopewatch_source_last_success_timestamp_seconds{source="ghcn"}', values: 60x30}
      - {series: 'slopewatch_source_stale_after_seconds{source="ghcn"}', values: 172800x30}
    alert_rule_test:
      - {eval_time: 11m, alertname: SlopewatchSourceStale, exp_alerts: []}
      - eval_time: 16m
        alertname: SlopewatchSourceStale
        exp_alerts:
          - exp_labels: {source: usgs, severity: warning}
            exp_annotations: {summary: The source usgs is stale. Run slopewatch check.}

  - name: one zone goes blind
    interval: 1m
    input_series:
      - {series: 'slopewatch_zone_data_state{zone="north"}', values: 1x4 2x10}
      - {series: 'slopewatch_zone_data_state{zone="south"}', values: 1x15}
    alert_rule_test:
      - {eval_time: 4m, alertname: SlopewatchZonesBlind, exp_alerts: []}
      - eval_time: 9m
        alertname: SlopewatchZonesBlind
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Zones with no data: 1. A warning could be missed."}

  - name: an empty outbox is not stuck
    interval: 1m
    input_series:
      - {series: slopewatch_outbox_oldest_timestamp_seconds, values: 0x9 600x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: SlopewatchOutboxStuck, exp_alerts: []}
      - {eval_time: 14m, alertname: SlopewatchOutboxStuck, exp_alerts: []}
      - eval_time: 16m
        alertname: SlopewatchOutboxStuck
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A message has waited over five minutes. Run slopewatch outbox.}

  - name: the disk fills
    interval: 1m
    input_series:
      - {series: slopewatch_disk_size_bytes, values: 100000000000x15}
      - {series: slopewatch_disk_free_bytes, values: 9000000000x4 4000000000x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: SlopewatchDiskFull, exp_alerts: []}
      - eval_time: 8m
        alertname: SlopewatchDiskFull
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: The state folder's disk is nearly full.}
