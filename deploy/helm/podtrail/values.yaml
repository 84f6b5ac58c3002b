# all-in-one: one Pod that keeps everything on a volume.
# split: collectors, projectors and API servers apart, on your own Postgres and Kafka.
mode: all-in-one

# Required: the name that this cluster is recorded under. Keep it for good, and give no two clusters the same one.
cluster: ''
# Watch only these namespaces, with a Role in each. Empty watches the whole cluster.
namespaces: []
# With `namespaces`: also read Nodes, Namespaces, node Leases and feature gates, which takes a ClusterRole.
readClusterState: false
# Required: how long ended histories are kept, such as 14d, 12mo or 1y, or `forever`. Size the disk to match: at one
# Pod a second, 20Gi lasts about 22 days.
retention: ''
# Lets `retention` be under a day. Mind that 12m is twelve minutes.
allowShortRetention: false
# Policies to put on record, each written as in a policy file. [] ends those on record, and null leaves them as they are.
policies: null
logLevel: info
# The path under which a proxy shows the page and the API, such as /podtrail.
basePath: ''

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ''
  # The chart's appVersion, if empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

auth:
  # kubernetes, oidc, or none, which lets all who reach the Service read and import.
  mode: kubernetes
  auditorGroups: []
  # These may also import, hold, prune, erase and rebuild.
  adminGroups: []
  oidc:
    issuer: ''
    audience: ''
    # GROUP=CLUSTER/NAMESPACE, or GROUP=CLUSTER/*
    grants: []
    # With a public client of the provider, the page signs people in.
    clientId: ''
    scopes: []
    # NAME=VALUE: further parameters of the request to sign in.
    authParams: []
    # The claims with a caller's groups and name, if they are not the usual ones.
    groupsClaim: ''
    userClaim: ''
  # Names besides the Service's own by which the API is reached, such as an Ingress's.
  allowedHosts: []

# Each `secret` below names a Secret that you made in the release's namespace.
tls:
  # The API serves HTTPS whenever it is sent tokens. Set this only if a mesh or a sidecar encrypts them on their way.
  plainHttp: false
  # With `tls.crt` and `tls.key`, which are read at the start. If empty, the chart makes a certificate of its own.
  secret: ''
audit:
  # With `token`: turns the audit webhook on.
  secret: ''
signingKey:
  # With `signing.key`. Required in split mode; all-in-one otherwise makes a key on its volume.
  secret: ''
  # A PersistentVolumeClaim that takes every checkpoint. Several projectors need ReadWriteMany.
  checkpointClaim: ''
database:
  # With a postgres:// URL under `key`. Required in split mode; all-in-one otherwise runs its own store.
  secret: ''
  key: url
  # With `ca.crt`: the authority of the server's certificate, if it is not a public one.
  caSecret: ''
kafka:
  # HOST:PORT. Required in split mode.
  brokers: []
  topic: podtrail.observations
  tls: false
  # With `ca.crt`. Implies TLS.
  caSecret: ''
  # With `tls.crt` and `tls.key`: a client certificate. Implies TLS.
  clientSecret: ''
  sasl:
    # With `username` and `password`.
    secret: ''
    # plain, scram-sha-256 or scram-sha-512
    mechanism: scram-sha-512
notify:
  # Where findings are sent, each written as in the file of --notify-config. Here urlFile, secretFile and tokenFile
  # name keys of `secret`. A webhook needs a secretFile.
  targets: []
  secret: ''
  # The address at which people open the page, for the link in each alert.
  publicUrl: ''

# `extraArgs` are further flags of `podtrail serve`.
allInOne:
  storage: 20Gi
  storageClass: ''
  extraArgs: []
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 2Gi }

# In split mode. A role with no replicas is left out, so a further cluster can run collectors alone.
collector:
  replicas: 2
  extraArgs: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
projector:
  replicas: 2
  extraArgs: []
  resources:
    requests: { cpu: 250m, memory: 384Mi }
    limits: { memory: 1Gi }
api:
  replicas: 2
  extraArgs: []
  resources:
    requests: { cpu: 100m, memory: 384Mi }
    limits: { memory: 2Gi }

# Cancels gangs that miss their deadline, and refuses bad groups. It is the only part that writes to the cluster.
guard:
  enabled: false
  # Without this it only says what it would do, and the webhook's refusals are warnings.
  enforce: false
  # Every gang in these namespaces opts in. Elsewhere a gang does so by an annotation.
  namespaces: []
  # For a gang that opted in and states no deadline, such as 30m.
  defaultDeadline: ''
  maxCancelsPerMinute: 10
  replicas: 2
  # Further flags and variables of `podtrail guard`.
  extraArgs: []
  extraEnv: []
  resources:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 1Gi }
  # Needs Kubernetes 1.28.
  webhook:
    enabled: true
    # Where gangs may be made. Empty allows every namespace.
    allowedNamespaces: []
    # The most members of one gang, and of all the gangs of one namespace. null is no limit.
    maxGroupSize: null
    memberQuota: null
    # NAMESPACE: N, in place of memberQuota.
    memberQuotas: {}
    # After this long without an answer, the API server admits the object.
    timeoutSeconds: 3
    # With `tls.crt` and `tls.key`, for the name RELEASE-guard.NAMESPACE.svc. If empty, the chart makes a certificate.
    secret: ''
    # With `secret`, one of these: its authority in PEM, or the NAMESPACE/NAME of cert-manager's Certificate.
    caBundle: ''
    certManagerCertificate: ''

# Lets `kubectl podtrail` find this release, by a ConfigMap in kube-public, and forward a port to one of its Pods.
kubectl:
  # null is true, unless the release needs no other right outside its `namespaces`. In split mode it adds one API Pod.
  enabled: null
  # The groups that may read that ConfigMap.
  announceTo: [system:authenticated]
  # The groups that may forward a port. That reaches every port of the Pod, a sidecar's too, past any NetworkPolicy.
  # null is the same as announceTo; but nobody with auth.mode none, or with tls.plainHttp.
  groups: null
  # With tls.secret: its authority in PEM. The plugin then checks the certificate, for RELEASE.NAMESPACE.svc.
  caBundle: ''

service:
  type: ClusterIP
  port: 7480
  annotations: {}

# For every Pod of `podtrail serve`.
extraEnv: []
# For every Pod.
podAnnotations: {}
podLabels: {}
# A recorder that is preempted misses the very moment that it is there for.
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
# Set the three ids to null where the platform assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

# These need the Prometheus Operator.
monitoring:
  serviceMonitor: false
  prometheusRule: false
  # On both objects, for your Prometheus to select them by.
  labels: {}
  # How Prometheus verifies the API's certificate, when it comes from `tls.secret`.
  tlsConfig: {}
