apiVersion: 1
providers:
  - name: tool-gateway
    type: file
    options:
      path: /etc/grafana/dashboards
