{{/* The settings under `kubectl`, as JSON, with what null stands for. Empty if the plugin is not served. */}}
{{- define "podtrail.kubectl" -}}
{{- $given := .Values.kubectl | default dict -}}
{{- /* A release that needs no right outside its namespaces may be installed by someone who has none. */ -}}
{{- $byAdmin := or (not .Values.namespaces) .Values.readClusterState (eq .Values.auth.mode "kubernetes") -}}
{{- if ternary $given.enabled $byAdmin (kindIs "bool" $given.enabled) -}}
  {{- $everyone := list "system:authenticated" -}}
  {{- $announceTo := ternary $given.announceTo $everyone (kindIs "slice" $given.announceTo) -}}
  {{- /* A forwarded port passes every NetworkPolicy, and reaches a sidecar's loopback ports too. */ -}}
  {{- $guarded := and (ne .Values.auth.mode "none") (not .Values.tls.plainHttp) -}}
  {{- $groups := ternary $given.groups (ternary $announceTo (list) $guarded) (kindIs "slice" $given.groups) -}}
  {{- $name := include "podtrail.name" . -}}
  {{- $split := eq .Values.mode "split" -}}
  {{- $settings := dict "announceTo" (concat $announceTo $groups | uniq) "groups" $groups "caBundle" $given.caBundle -}}
  {{- if or (not $split) .Values.api.replicas -}}
    {{- $_ := set $settings "pod" (printf "%s%s-0" $name (ternary "-kubectl" "" $split)) -}}
  {{- end -}}
  {{- /* A namespace has no dots, so no two releases share this. */ -}}
  {{- $_ := set $settings "configMap" (printf "podtrail.%s.%s" .Release.Namespace $name) -}}
  {{- toJson $settings -}}
{{- end -}}
{{- end -}}

{{/*
Tells `kubectl podtrail` where to send a user's token. It is in kube-public because no tenant can write there.
Takes the chart's context as `root`, and as `ca` the authority of the certificate, if the chart made it.
*/}}
{{- define "podtrail.announcement" -}}
{{- $root := .root -}}
{{- $ca := .ca -}}
{{- with include "podtrail.kubectl" $root -}}
{{- $kubectl := fromJson . -}}
{{- $said := dict "namespace" $root.Release.Namespace "name" (include "podtrail.name" $root) "cluster" $root.Values.cluster -}}
{{- with $kubectl.pod -}}
  {{- $tls := not (empty (include "podtrail.tlsSecret" $root)) -}}
  {{- $api := dict "pod" . "port" 7480 "auth" $root.Values.auth.mode "tls" $tls "ca" (coalesce $ca $kubectl.caBundle | default "") -}}
  {{- $_ := set $said "api" $api -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $kubectl.configMap }}
  namespace: kube-public
  labels: {{- include "podtrail.labels" $root | nindent 4 }}
data:
  announcement.json: {{ toJson $said | quote }}
{{- end -}}
{{- end -}}
