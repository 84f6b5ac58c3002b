{{- $served := false }}
{{- $ca := "" }}
{{- range include "podtrail.workloads" . | fromJsonArray }}{{ $served = or $served .https }}{{ end }}
{{- if and $served (not .Values.tls.secret) }}
{{- $hosts := concat (include "podtrail.hosts" . | fromJsonArray) (list "localhost") }}
{{- $secret := include "podtrail.certificate" (dict "root" . "name" (include "podtrail.tlsSecret" .) "hosts" $hosts) }}
{{- $ca = get (fromYaml $secret).data "ca.crt" | b64dec }}
{{ $secret }}
{{- end }}
---
{{ include "podtrail.announcement" (dict "root" . "ca" $ca) }}
