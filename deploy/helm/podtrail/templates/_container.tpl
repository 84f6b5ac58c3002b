{{/* Each template here takes a workload, with the chart's context as `root`. */}}

{{- define "podtrail.args" -}}
{{- $values := .root.Values -}}
{{- $args := list "serve" "--host=0.0.0.0" "--port=7480" (printf "--roles=%s" (join "," .roles)) -}}
{{- $flags := dict "log-level" $values.logLevel -}}
{{- $_ := set $flags "cluster" (required "Set cluster: the name to record this cluster under." $values.cluster) -}}
{{- if or (has "collector" .roles) .reviews }}{{ $args = append $args "--in-cluster" }}{{ end -}}
{{- if has "collector" .roles }}{{ $_ := set $flags "namespace" (join "," $values.namespaces) }}{{ end -}}
{{- if has "projector" .roles -}}
  {{- $_ := set $flags "retention" (include "podtrail.retention" .root) -}}
  {{- if $values.allowShortRetention }}{{ $args = append $args "--allow-short-retention" }}{{ end -}}
  {{- if ($values.notify).targets -}}
    {{- $_ := set $flags "notify-config" "/var/run/podtrail/notify-config/notify.yaml" -}}
    {{- $_ := set $flags "public-url" $values.notify.publicUrl -}}
  {{- end -}}
  {{- /* A key in a Secret has no folder in which to remember what it signed. */ -}}
  {{- if $values.signingKey.checkpointClaim -}}
    {{- $_ := set $flags "checkpoint-dir" "/var/lib/podtrail-checkpoints" -}}
  {{- else if and $values.signingKey.secret (eq $values.mode "all-in-one") -}}
    {{- $_ := set $flags "checkpoint-dir" "/var/lib/podtrail/checkpoints" -}}
  {{- end -}}
{{- end -}}
{{- if has "api" .roles -}}
  {{- $auth := $values.auth -}}
  {{- $_ := set $flags "base-path" $values.basePath -}}
  {{- $_ := set $flags "auth" $auth.mode -}}
  {{- $_ := set $flags "auditor-group" (include "podtrail.names" $auth.auditorGroups) -}}
  {{- $_ := set $flags "admin-group" (include "podtrail.names" $auth.adminGroups) -}}
  {{- if eq $auth.mode "oidc" -}}
    {{- $_ := set $flags "oidc-issuer" (required "Set auth.oidc.issuer." $auth.oidc.issuer) -}}
    {{- $_ := set $flags "oidc-audience" (required "Set auth.oidc.audience." $auth.oidc.audience) -}}
    {{- $_ := set $flags "oidc-grant" (include "podtrail.names" $auth.oidc.grants) -}}
    {{- $_ := set $flags "oidc-client-id" $auth.oidc.clientId -}}
    {{- $_ := set $flags "oidc-scopes" (join "," $auth.oidc.scopes) -}}
    {{- $_ := set $flags "oidc-auth-param" (join "," $auth.oidc.authParams) -}}
    {{- $_ := set $flags "oidc-groups-claim" $auth.oidc.groupsClaim -}}
    {{- $_ := set $flags "oidc-user-claim" $auth.oidc.userClaim -}}
  {{- end -}}
  {{- /* Where nobody signs in, only this list keeps out a page that rebinds its own name. */ -}}
  {{- if or $auth.allowedHosts (eq $auth.mode "none") -}}
    {{- $_ := set $flags "allowed-host" (join "," (include "podtrail.hosts" .root | fromJsonArray)) -}}
  {{- end -}}
{{- end -}}
{{- if .recordsPolicies -}}
  {{- if $values.policies -}}
    {{- $_ := set $flags "policy" "/var/run/podtrail/policies/policies.yaml" -}}
  {{- else if has "projector" .roles -}}
    {{- $args = append $args "--no-policy" -}}
  {{- else -}}
    {{- fail "Only a projector can end policies. Set policies to null, or replace them with others." -}}
  {{- end -}}
{{- end -}}
{{- if .https -}}
  {{- $_ := set $flags "tls-cert" "/var/run/podtrail/tls/tls.crt" -}}
  {{- $_ := set $flags "tls-key" "/var/run/podtrail/tls/tls.key" -}}
{{- end -}}
{{- range $flag, $value := $flags }}{{ if $value }}{{ $args = append $args (printf "--%s=%s" $flag $value) }}{{ end }}{{ end -}}
{{- toYaml (concat $args .extraArgs) -}}
{{- end -}}

{{/* The store, the key and the log are named in variables, so that `kubectl exec ... podtrail verify` finds them. */}}
{{- define "podtrail.env" -}}
{{- $values := .root.Values -}}
{{- $split := eq $values.mode "split" -}}
{{- $secrets := include "podtrail.secrets" . | fromYaml -}}
- { name: PODTRAIL_DATA, value: /var/lib/podtrail/data }
{{- if and (ne .component "collector") (or $split $values.database.secret) }}
- name: PODTRAIL_DATABASE_URL
  valueFrom:
    secretKeyRef:
      name: {{ required "Set database.secret: a Secret that holds a postgres:// URL." $values.database.secret | quote }}
      key: {{ quote $values.database.key }}
{{- end }}
{{- if hasKey $secrets "database-ca" }}
- { name: NODE_EXTRA_CA_CERTS, value: /var/run/podtrail/database-ca/ca.crt }
{{- end }}
{{- if hasKey $secrets "signing-key" }}
- { name: PODTRAIL_SIGNING_KEY, value: /var/run/podtrail/signing-key/signing.key }
{{- end }}
{{- if and (has "api" .roles) $values.audit.secret }}
- name: PODTRAIL_AUDIT_TOKEN
  valueFrom: { secretKeyRef: { name: {{ quote $values.audit.secret }}, key: token } }
{{- end }}
{{- if or $split $values.kafka.brokers }}
{{- with $values.kafka }}
- { name: PODTRAIL_KAFKA_BROKERS, value: {{ join "," .brokers | required "Set kafka.brokers: a list of HOST:PORT." | quote }} }
- { name: PODTRAIL_KAFKA_TOPIC, value: {{ quote .topic }} }
- { name: PODTRAIL_KAFKA_TLS, value: {{ quote .tls }} }
{{- if .caSecret }}
- { name: PODTRAIL_KAFKA_CA, value: /var/run/podtrail/kafka-ca/ca.crt }
{{- end }}
{{- if .clientSecret }}
- { name: PODTRAIL_KAFKA_CERT, value: /var/run/podtrail/kafka-client/tls.crt }
- { name: PODTRAIL_KAFKA_KEY, value: /var/run/podtrail/kafka-client/tls.key }
{{- end }}
{{- if .sasl.secret }}
- { name: PODTRAIL_KAFKA_SASL_MECHANISM, value: {{ quote .sasl.mechanism }} }
- name: PODTRAIL_KAFKA_USERNAME
  valueFrom: { secretKeyRef: { name: {{ quote .sasl.secret }}, key: username } }
- name: PODTRAIL_KAFKA_PASSWORD
  valueFrom: { secretKeyRef: { name: {{ quote .sasl.secret }}, key: password } }
{{- end }}
{{- end }}
{{- end }}
{{- with $values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* The Secrets that it mounts, by folder. Only the listed keys are shown: a CA's Secret often holds its private key. */}}
{{- define "podtrail.secrets" -}}
{{- $values := .root.Values -}}
{{- if ne .component "collector" }}
{{- if or (eq $values.mode "split") $values.signingKey.secret }}
signing-key:
  name: {{ required "Set signingKey.secret: a Secret with the signing.key that all replicas share." $values.signingKey.secret | quote }}
  keys: [signing.key]
{{- end }}
{{- with $values.database.caSecret }}
database-ca: { name: {{ quote . }}, keys: [ca.crt] }
{{- end }}
{{- end }}
{{- if and (has "projector" .roles) ($values.notify).targets }}
{{- $notify := include "podtrail.notify" .root | fromJson }}
notify-config: { name: {{ quote $notify.name }}, keys: [notify.yaml] }
{{- with $notify.keys }}
notify:
  name: {{ required "Set notify.secret: a Secret with the keys that notify.targets name." $values.notify.secret | quote }}
  keys: {{ toJson . }}
{{- end }}
{{- end }}
{{- if .https }}
tls: { name: {{ include "podtrail.tlsSecret" .root | quote }}, keys: [tls.crt, tls.key] }
{{- end }}
{{- with $values.kafka.caSecret }}
kafka-ca: { name: {{ quote . }}, keys: [ca.crt] }
{{- end }}
{{- with $values.kafka.clientSecret }}
kafka-client: { name: {{ quote . }}, keys: [tls.crt, tls.key] }
{{- end }}
{{- end -}}
