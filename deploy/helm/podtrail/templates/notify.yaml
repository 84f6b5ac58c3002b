{{- if (.Values.notify).targets }}
{{- $notify := include "podtrail.notify" . | fromJson }}
# A Secret, since a URL may hold one.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $notify.name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "podtrail.labels" . | nindent 4 }}
stringData:
  notify.yaml: {{ toYaml (dict "targets" $notify.targets) | toJson }}
{{- end }}
