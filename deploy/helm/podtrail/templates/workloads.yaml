{{- $workloads := include "podtrail.workloads" . | fromJsonArray }}
{{- /* RBAC can open a Pod's ports only by its name, so the plugin gets one more API Pod, whose name never changes. */}}
{{- range $workloads }}
  {{- if and (eq .component "api") (include "podtrail.kubectl" $) }}
    {{- $own := dict "name" (print (include "podtrail.name" $) "-kubectl") "account" .name "replicas" 1 "forKubectl" true }}
    {{- $workloads = append $workloads (merge $own .) }}
  {{- end }}
{{- end }}
{{- range $workloads }}
{{- $_ := set . "root" $ }}
{{- $single := eq .component "all-in-one" }}
{{- $guard := eq .component "guard" }}
{{- $secrets := include (ternary "podtrail.guardSecrets" "podtrail.secrets" $guard) . | fromYaml }}
{{- $checkpoints := and (has "projector" .roles) $.Values.signingKey.checkpointClaim }}
{{- $policies := and .recordsPolicies $.Values.policies }}
{{- $annotations := merge (dict) (default (dict) $.Values.podAnnotations) }}
{{- /* They are read at the start, so a change must restart the Pod. */}}
{{- with $policies }}{{ $_ := set $annotations "podtrail/policies" (toJson . | sha256sum) }}{{ end }}
{{- $scheme := ternary "HTTPS" "HTTP" .https }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "podtrail.selector" $) .component }}
{{- if .forKubectl }}{{ $selector = print $selector "\npodtrail/for: kubectl" }}{{ end }}
{{- $named := or $single (hasKey . "forKubectl") }}
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $named }}
metadata:
  name: {{ .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "podtrail.labels" $ | nindent 4 }}
spec:
  replicas: {{ int .replicas }}
  selector:
    matchLabels: {{- nindent 6 $selector }}
  {{- if $named }}
  serviceName: {{ default .name .account }}-metrics
  # Under the default policy, a Pod that a wrong value keeps from being ready is never replaced by the corrected one.
  podManagementPolicy: Parallel
  {{- else }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  {{- end }}
  {{- if $single }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .storage }}
  {{- end }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) $.Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml $annotations | nindent 8 }}
    spec:
      serviceAccountName: {{ default .name .account }}
      automountServiceAccountToken: {{ or (has "collector" .roles) .reviews $guard }}
      # A Service named podtrail would otherwise set PODTRAIL_* variables, which podtrail reads as flags.
      enableServiceLinks: false
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- if not $single }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- nindent 14 $selector }}
      {{- end }}
      containers:
        - name: podtrail
          {{- with $.Values.image }}
          image: "{{ required "Set image.repository: build the Dockerfile, and push the image where the cluster can pull it." .repository }}:{{ default $.Chart.AppVersion .tag }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          {{- if $guard }}
          args: {{- include "podtrail.guardArgs" . | nindent 12 }}
          env: {{- toYaml $.Values.guard.extraEnv | nindent 12 }}
          {{- else }}
          args: {{- include "podtrail.args" . | nindent 12 }}
          env: {{- include "podtrail.env" . | nindent 12 }}
          {{- end }}
          ports:
            - { name: {{ lower $scheme }}, containerPort: 7480 }
            {{- if and $guard $.Values.guard.webhook.enabled }}
            - { name: webhook, containerPort: 8443 }
            {{- end }}
          # Migrations and crash recovery come before it listens.
          startupProbe:
            httpGet: { path: /healthz, port: 7480, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: { path: /healthz, port: 7480, scheme: {{ $scheme }} }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: 7480, scheme: {{ $scheme }} }
            timeoutSeconds: 10
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $single }}
            - { name: data, mountPath: /var/lib/podtrail }
            {{- end }}
            {{- if $checkpoints }}
            - { name: checkpoints, mountPath: /var/lib/podtrail-checkpoints }
            {{- end }}
            {{- if $policies }}
            - { name: policies, mountPath: /var/run/podtrail/policies, readOnly: true }
            {{- end }}
            {{- range $folder, $_ := $secrets }}
            - { name: {{ $folder }}, mountPath: /var/run/podtrail/{{ $folder }}, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- with $checkpoints }}
        - { name: checkpoints, persistentVolumeClaim: { claimName: {{ quote . }} } }
        {{- end }}
        {{- if $policies }}
        - { name: policies, configMap: { name: {{ include "podtrail.name" $ }}-policies } }
        {{- end }}
        {{- range $folder, $secret := $secrets }}
        - name: {{ $folder }}
          secret:
            secretName: {{ quote $secret.name }}
            defaultMode: 288 # 0440
            items:
              {{- range $secret.keys }}
              - { key: {{ . }}, path: {{ . }} }
              {{- end }}
        {{- end }}
{{- /* Of one replica, a budget would either allow everything or block every drain. */}}
{{- if gt (int .replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "podtrail.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- nindent 6 $selector }}
{{- end }}
{{- end }}
