{{/*
The targets with their keys turned into paths, those keys, and the name of the Secret that holds the targets. They are
read at the start, so that name changes with them, which restarts the Pods.
*/}}
{{- define "podtrail.notify" -}}
{{- $targets := deepCopy .Values.notify.targets -}}
{{- $keys := list -}}
{{- range $target := $targets -}}
  {{- if and (eq (lower $target.type) "webhook") (not $target.secretFile) -}}
    {{- fail (printf "Give the webhook %s a secretFile: the key of notify.secret with which it is signed." $target.name) -}}
  {{- end -}}
  {{- range $field := list "urlFile" "secretFile" "tokenFile" -}}
    {{- with get $target $field -}}
      {{- $keys = append $keys . -}}
      {{- $_ := set $target $field (printf "/var/run/podtrail/notify/%s" .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $name := printf "%s-notify-%s" (include "podtrail.name" .) (toJson $targets | sha256sum | trunc 8) -}}
{{- toJson (dict "targets" $targets "keys" (uniq $keys) "name" $name) -}}
{{- end -}}
