# Use this file whole, or add its job and its rule file to your own.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rules.yml

# Route the alerts by a path that does not share Slopewatch's mail server.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["127.0.0.1:9093"]

scrape_configs:
  # A standby daemon goes in the same job. Give a second region a `region` label of its own.
  - job_name: slopewatch
    static_configs:
      - targets: ["127.0.0.1:9464"]
