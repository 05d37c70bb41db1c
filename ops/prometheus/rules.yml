groups:
  - name: slopewatch
    rules:
      - alert: SlopewatchDown
        expr: up{job="slopewatch"} == 0 or absent(up{job="slopewatch"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Slopewatch does not answer. See journalctl -u slopewatch.

      - alert: SlopewatchNotWatching
        expr: max without (instance) (slopewatch_leading * (1 - slopewatch_stalled)) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Slopewatch answers, but every daemon is stalled or on standby.

      - alert: SlopewatchSourceStale
        expr: >-
          time() - slopewatch_source_last_success_timestamp_seconds
          > slopewatch_source_stale_after_seconds
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source }} is stale. Run slopewatch check.

      - alert: SlopewatchZonesBlind
        expr: count without (zone) (slopewatch_zone_data_state == 2) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Zones with no data: {{ $value }}. A warning could be missed."

      - alert: SlopewatchOutboxStuck
        expr: time() - (slopewatch_outbox_oldest_timestamp_seconds > 0) > 300
        labels: {severity: critical}
        annotations:
          summary: A message has waited over five minutes. Run slopewatch outbox.

      - alert: SlopewatchDiskFull
        expr: >-
          slopewatch_disk_free_bytes < 1024^3
          or slopewatch_disk_free_bytes / slopewatch_disk_size_bytes < 0.05
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The state folder's disk is nearly full.
