# Run ./init.sh once, then: docker compose up --build
name: tool-gateway

x-gateway: &gateway
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  environment:
    GATEWAY_DATABASE_URL: postgres://gateway:${POSTGRES_PASSWORD:?run ./init.sh first}@postgres/gateway
    GATEWAY_ADMIN_KEY: ${GATEWAY_ADMIN_KEY:?run ./init.sh first}
    GATEWAY_SECRET_KEY: ${GATEWAY_SECRET_KEY:?run ./init.sh first}
    GATEWAY_TOOLS: /etc/tool-gateway/tools.yaml
  volumes:
    # The directory, since a mounted file stays as it was when an editor replaces it.
    - ../tools:/etc/tool-gateway:ro
  depends_on:
    postgres: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  restart: unless-stopped

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: gateway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./init.sh first}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's set-up server answers on the socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gateway]
      interval: 2s
      retries: 30
    restart: unless-stopped

  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:8080:8080"]

  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:8081:8080"]

  # Gives Prometheus a key that can only read metrics.
  metrics-key:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    entrypoint: [sh, /metrics-key.sh, "http://gateway-1:8080", /keys/metrics.key]
    user: "0" # a new volume is root's
    working_dir: /
    cap_drop: [ALL]
    environment:
      GATEWAY_ADMIN_KEY: ${GATEWAY_ADMIN_KEY:?run ./init.sh first}
    volumes:
      - ./metrics-key.sh:/metrics-key.sh:ro
      - keys:/keys
    healthcheck: { disable: true }
    depends_on:
      gateway-1: { condition: service_healthy }

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - keys:/keys:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    depends_on:
      metrics-key: { condition: service_completed_successfully }
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./init.sh first}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/dashboard.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/tool-gateway.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  postgres:
  keys:
  prometheus:
  grafana:
