apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gateway.metadata" . | nindent 2 }}
data:
  {{- if not (kindIs "string" .Values.tools) }}
  {{- fail "tools is the text of a tools file: use --set-file tools=FILE" }}
  {{- end }}
  tools.yaml: {{ toJson .Values.tools }}
