apiVersion: 1
datasources:
  - name: Slopewatch Prometheus
    uid: slopewatch-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
