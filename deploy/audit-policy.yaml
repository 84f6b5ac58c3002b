# The least that podtrail needs in order to say who bound, nominated, evicted or deleted a Pod, and who changed a node
# or a workload.
# An API server has one policy and the first matching rule wins, so put these rules above broader ones in yours.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  # The response names the Pod's uid and version. It holds the whole Pod, env values too: podtrail drops those,
  # but an audit log file keeps them.
  - level: RequestResponse
    verbs: [create, update, patch]
    resources:
      - group: ''
        resources: [pods/binding, bindings, pods/eviction, pods/status, pods/resize]
  # Only the response to a create holds a generated name, and so ties a Pod to whoever made it.
  - level: RequestResponse
    verbs: [create, delete, deletecollection]
    resources:
      - group: ''
        resources: [pods]
  # Enough for why an update was refused.
  - level: Metadata
    verbs: [update, patch]
    resources:
      - group: ''
        resources: [pods]
  # Who added, cordoned, tainted, relabelled or removed a node. The response names the version that the write made;
  # at a lower level only its time does, and of two writes in one second neither may be told.
  - level: RequestResponse
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: ''
        resources: [nodes]
  # Who changed a node's declared features. This is the busiest rule; without it only the user's name is lost.
  - level: Request
    verbs: [update, patch]
    resources:
      - group: ''
        resources: [nodes/status]
  # Who scaled a workload. The response holds only the number of replicas.
  - level: RequestResponse
    verbs: [update, patch]
    resources:
      - group: apps
        resources: [deployments/scale, statefulsets/scale]
  # Who rolled out a workload, or changed what holds Pods back. A template holds env values, which the rules for Pods
  # log anyway. No status is logged: that would be several entries for each Pod, and the collector sees it all.
  - level: RequestResponse
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: apps
        resources: [deployments, statefulsets, daemonsets]
      - group: batch
        resources: [jobs, cronjobs]
      - group: policy
        resources: [poddisruptionbudgets]
      - group: ''
        resources: [resourcequotas, persistentvolumeclaims, namespaces]
      - group: kueue.x-k8s.io
        resources: [clusterqueues, localqueues, cohorts, resourceflavors]
      - group: scheduling.volcano.sh
        resources: [queues]
      - group: scheduling.run.ai
        resources: [queues]
  # A driver's parameters may hold credentials, so these bodies stay out of the log. The time ties a user to a write.
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - group: ''
        resources: [persistentvolumes]
      - group: storage.k8s.io
        resources: [storageclasses]
  # Each API server renews its own lease every ten seconds. That tells a quiet cluster from a log that has stopped.
  - level: Metadata
    users: [system:apiserver]
    verbs: [update]
    namespaces: [kube-system]
    resources:
      - group: coordination.k8s.io
        resources: [leases]
  - level: None
