{{- $scheme := include "gateway.scheme" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gateway.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "gateway.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gateway.selector" . | nindent 8 }}
      annotations:
        checksum/secrets: {{ toJson .Values.secrets | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- /* After the drain come the last answers, records and spans, with five seconds for each. */}}
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds .Values.drain.seconds 25 }}
      {{- /* A command could read the token. */}}
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "gateway.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: {{ required "set image to one built from deploy/Dockerfile" .Values.image | quote }}
          ports:
            - { name: http, containerPort: 8080 }
          env:
            {{- /* By name, so that a missing entry stops the pod: without it each replica would make up its own. */}}
            {{- range list "GATEWAY_DATABASE_URL" "GATEWAY_ADMIN_KEY" "GATEWAY_SECRET_KEY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: { name: {{ $.Values.existingSecret | default (include "gateway.name" $) | quote }}, key: {{ . }} }
            {{- end }}
            - { name: GATEWAY_TOOLS, value: /etc/tool-gateway/tools.yaml }
            - { name: GATEWAY_DRAIN_DELAY, value: {{ int .Values.drain.delaySeconds }}s }
            - { name: GATEWAY_DRAIN, value: {{ int .Values.drain.seconds }}s }
            {{- if .Values.tlsSecret }}
            - { name: GATEWAY_TLS_CERT, value: /data/tls/tls.crt }
            - { name: GATEWAY_TLS_KEY, value: /data/tls/tls.key }
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 3
            timeoutSeconds: 3
          {{- /* Not /readyz: a restart while Postgres is down would lose the results that are held for it. */}}
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: home, mountPath: /home/gateway }
            - { name: tmp, mountPath: /tmp }
            - { name: tools, mountPath: /etc/tool-gateway, readOnly: true }
            {{- if .Values.tlsSecret }}
            - { name: tls, mountPath: /data/tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: data, emptyDir: {} }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - name: tools
          configMap: { name: {{ include "gateway.name" . }} }
        {{- with .Values.tlsSecret }}
        - name: tls
          secret: { secretName: {{ quote . }} }
        {{- end }}
