{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gateway.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- /* The alert rules expect job="tool-gateway". */}}
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gateway.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      scheme: {{ include "gateway.scheme" . | lower }}
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials:
          name: {{ required "set serviceMonitor.keySecret to a Secret with a metrics key" .Values.serviceMonitor.keySecret | quote }}
          key: key
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{ toJson . }}
      {{- end }}
{{- end }}
