# Required: an image built from deploy/Dockerfile, such as registry.example.com/tool-gateway:v1.2.3.
image: ""
imagePullSecrets: []

# All replicas share three values, and none has a default. Either name a Secret that holds
# GATEWAY_DATABASE_URL, GATEWAY_ADMIN_KEY and GATEWAY_SECRET_KEY, or give them here.
existingSecret: ""
secrets:
  databaseUrl: ""
  adminKey: "" # 32 characters or more
  secretKey: "" # openssl rand -base64 32

# The text of a tools file: --set-file tools=tools.yaml. A change needs no restart.
tools: "tools: []"

# Further GATEWAY_* and OTEL_* variables, as in a container's env.
env: []

drain:
  # How long a stopping pod goes on taking calls, while it is taken out of the Service.
  delaySeconds: 5
  # How long running calls then get to finish. Make it your longest tool timeout.
  seconds: 30

# Used only without autoscaling.
replicas: 2
autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 6
  cpuPercent: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

service:
  type: ClusterIP
  port: 8080

# A kubernetes.io/tls Secret. With one, the pods serve HTTPS.
tlsSecret: ""

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  # A Secret whose entry "key" is a gateway key with the metrics role.
  keySecret: ""
  interval: 15s
  labels: {}
  # With tlsSecret: how Prometheus verifies the pods, such as serverName and ca.
  tlsConfig: {}

# The gateway aims to stay within GATEWAY_MAX_IN_FLIGHT_BYTES plus 192 MiB. Commands and stdio servers come on top.
resources:
  requests: { cpu: 500m, memory: 256Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
