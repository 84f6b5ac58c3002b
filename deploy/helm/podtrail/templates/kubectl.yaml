{{- /* What users need for `kubectl podtrail`: one ConfigMap, and the ports of one Pod. */}}
{{- with include "podtrail.kubectl" . }}
{{- $kubectl := fromJson . }}
{{- $find := dict "resources" (list "configmaps") "resourceNames" (list $kubectl.configMap) "verbs" (list "get") }}
{{- $grants := list (dict "name" "find" "namespace" "kube-public" "groups" $kubectl.announceTo "rule" $find) }}
{{- with $kubectl.pod }}
  {{- /* A WebSocket is opened with GET, and Kubernetes 1.35 and later ask for create as well. */}}
  {{- $reach := dict "resources" (list "pods/portforward") "resourceNames" (list .) "verbs" (list "get" "create") }}
  {{- $grants = append $grants (dict "name" "reach" "namespace" $.Release.Namespace "groups" $kubectl.groups "rule" $reach) }}
{{- end }}
{{- range $grants }}
{{- $metadata := dict "name" (printf "%s:%s:%s" (include "podtrail.name" $) $.Release.Namespace .name) "namespace" .namespace }}
{{- $_ := set $metadata "labels" (include "podtrail.labels" $ | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- set .rule "apiGroups" (list "") | list | toYaml | nindent 2 }}
{{- with .groups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $metadata.name }} }
subjects:
  {{- range . }}
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }} }
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
