{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "gateway.metadata" . | nindent 2 }}
data:
  GATEWAY_DATABASE_URL: {{ required "set existingSecret or secrets.databaseUrl" .Values.secrets.databaseUrl | b64enc | quote }}
  GATEWAY_ADMIN_KEY: {{ required "set existingSecret or secrets.adminKey" .Values.secrets.adminKey | b64enc | quote }}
  GATEWAY_SECRET_KEY: {{ required "set existingSecret or secrets.secretKey" .Values.secrets.secretKey | b64enc | quote }}
{{- end }}
