# Written by "npm run rbac" from libs/domain/kinds.
namespaced:
  - { apiGroups: [''], resources: [pods], verbs: [list, watch] }
  - { apiGroups: [''], resources: [events], verbs: [list, watch] }
  - { apiGroups: ['scheduling.k8s.io'], resources: [podgroups], verbs: [list, watch] }
  - { apiGroups: ['scheduling.k8s.io'], resources: [workloads], verbs: [list, watch] }
  - { apiGroups: ['scheduling.x-k8s.io'], resources: [podgroups], verbs: [list, watch] }
  - { apiGroups: ['scheduling.volcano.sh'], resources: [podgroups], verbs: [list, watch] }
  - { apiGroups: ['kueue.x-k8s.io'], resources: [workloads], verbs: [list, watch] }
  - { apiGroups: ['scheduling.run.ai'], resources: [podgroups], verbs: [list, watch] }
  - { apiGroups: ['apps'], resources: [deployments], verbs: [list, watch] }
  - { apiGroups: ['apps'], resources: [statefulsets], verbs: [list, watch] }
  - { apiGroups: ['apps'], resources: [daemonsets], verbs: [list, watch] }
  - { apiGroups: ['batch'], resources: [jobs], verbs: [list, watch] }
  - { apiGroups: ['batch'], resources: [cronjobs], verbs: [list, watch] }
  - { apiGroups: [''], resources: [persistentvolumeclaims], verbs: [list, watch] }
  - { apiGroups: ['resource.k8s.io'], resources: [resourceclaims], verbs: [list, watch] }
  - { apiGroups: [''], resources: [resourcequotas], verbs: [list, watch] }
  - { apiGroups: ['policy'], resources: [poddisruptionbudgets], verbs: [list, watch] }
  - { apiGroups: ['kueue.x-k8s.io'], resources: [localqueues], verbs: [list, watch] }
cluster:
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [''], resources: [namespaces], verbs: [list, watch] }
  - { apiGroups: ['storage.k8s.io'], resources: [storageclasses], verbs: [list, watch] }
  - { apiGroups: [''], resources: [persistentvolumes], verbs: [list, watch] }
  - { apiGroups: ['kueue.x-k8s.io'], resources: [clusterqueues], verbs: [list, watch] }
  - { apiGroups: ['kueue.x-k8s.io'], resources: [cohorts], verbs: [list, watch] }
  - { apiGroups: ['kueue.x-k8s.io'], resources: [resourceflavors], verbs: [list, watch] }
  - { apiGroups: ['scheduling.volcano.sh'], resources: [queues], verbs: [list, watch] }
  - { apiGroups: ['scheduling.run.ai'], resources: [queues], verbs: [list, watch] }
