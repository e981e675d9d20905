global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/alerts.yaml

scrape_configs:
  - job_name: tool-gateway
    authorization:
      credentials_file: /keys/metrics.key
    static_configs:
      - targets: ["gateway-1:8080", "gateway-2:8080"]
