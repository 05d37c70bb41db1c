apiVersion: 1
providers:
  - name: slopewatch
    type: file
    options:
      path: /var/lib/grafana/dashboards/slopewatch
