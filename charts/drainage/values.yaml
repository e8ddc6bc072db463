# These are the chart's default values. docs/reference/helm.md describes them too.
# "The servers" are the two pods of the Deployment drainage. Each runs a webhook and a sidecar.

image:
  # No image is published, so build and push your own, and name its repository here.
  repository: drainage
  # If the tag is empty, the chart's appVersion is used.
  tag: ""
  # A digest, such as sha256:…, is used instead of the tag.
  digest: ""
  # If the pull policy is empty, the default of Kubernetes applies.
  pullPolicy: ""

# The Secrets with which to pull the image, such as [{name: registry}].
imagePullSecrets: []
# The next four values say where the servers run. They are written as in a pod's spec.
tolerations: []
nodeSelector:
  kubernetes.io/os: linux
# The two servers prefer different nodes, unless you give a podAntiAffinity of your own here.
affinity: {}
# A constraint that has no labelSelector gets one that selects the two servers.
topologySpreadConstraints: []
# These labels and annotations are added to the servers, and to the pod that checks an uninstall.
podLabels: {}
podAnnotations: {}

networkPolicy:
  # If true, NetworkPolicies allow only the traffic that is listed below, and none to the agent.
  enabled: false
  # The peers that may call the webhook, written as `from` in a NetworkPolicy. An empty list allows
  # anyone. That is the default, because no one selector matches the API server on every cluster.
  webhookFrom: []
  # The peers that may scrape the metrics. The default is any pod. An empty list allows nobody.
  metricsFrom:
    - namespaceSelector: {}
  # The servers' egress rules. An empty list allows everything. If you give any rule, you must allow
  # the API server, DNS, Prometheus and the receivers of notices.
  egress: []

# The webhook is the container that checks each request, and forecasts what the drain would do.
webhook:
  # More flags for drainage-webhook, such as {version-gate: warn}. See docs/reference/servers.md.
  flags: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {cpu: "1", memory: 384Mi}

# The sidecar is the controller. It cordons nodes, evicts pods and writes the status.
sidecar:
  # More flags for drainage-sidecar, such as {max-concurrent-drains: 20}.
  flags: {}
  resources:
    requests: {cpu: 100m, memory: 96Mi}
    limits: {cpu: "1", memory: 384Mi}

certificates:
  # The mode says who issues the webhook's TLS certificate:
  # - self-managed: The webhook issues and renews it.
  # - cert-manager: cert-manager does, and must be installed.
  # - own-secret: You do, and put it in the TLS Secret drainage-webhook-cert.
  mode: self-managed
  # With own-secret, give the CA's certificate as PEM. Use --set-file certificates.ca=ca.crt.
  ca: ""

# The fence is a ValidatingAdmissionPolicy that limits what Drainage's ServiceAccount may change on a
# Node. It needs Kubernetes 1.30, and is left out on older clusters.
fence:
  enabled: true

# These FlowSchemas keep leader election and admission from waiting behind the requests of large
# drains. They need Kubernetes 1.29, and are left out on older clusters.
flowControl:
  enabled: true

# This allows `strategy: Surge`, which starts a pod's replacement before it evicts the pod. It lets
# the ServiceAccount patch one label of pods. Before Kubernetes 1.30, the chart refuses to enable it.
surge:
  enabled: false

# This allows `spec.tasks`, which runs pods on a node, for example to install updates. The chart
# creates the namespace drainage-tasks for them. The ServiceAccount may create privileged pods there,
# which makes it root on every node. Before Kubernetes 1.30, the chart refuses to enable this.
tasks:
  enabled: false

# The agent is a DaemonSet that reports when a node needs a reboot, and reboots it for `then: Reboot`.
# The chart creates the namespace drainage-agent for it, and your imagePullSecrets must exist there
# too. Before Kubernetes 1.30, the chart refuses to enable the agent.
agent:
  enabled: false
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  affinity: {}
  podLabels: {}
  podAnnotations: {}
  # The node needs a reboot while this file exists. It must be under /run. If the value is empty, the
  # agent watches /run/reboot-required.
  sentinel: ""
  # Where SELinux is enforcing, it may keep the agent from calling logind. Then try {type: spc_t}.
  seLinuxOptions: {}
  resources:
    requests: {cpu: 5m, memory: 32Mi}
    limits: {cpu: 500m, memory: 64Mi}

# This is the Prometheus server to which the sidecar sends the queries in `spec.holdWhile`.
prometheus:
  # The server's URL, such as http://prometheus-operated.monitoring:9090.
  url: ""
  # The tenant is sent as the header X-Scope-OrgID, which Mimir and Cortex need.
  tenant: ""
  # A bearer token and a CA certificate are optional. Each is a key of a Secret in the release's
  # namespace.
  token: {secretName: "", key: token}
  ca: {secretName: "", key: ca.crt}

# The sidecar can send notices to Slack, Teams, Discord, mail or any other service that Apprise
# supports. See docs/guides/notices.md.
notify:
  # The name of a Secret in the release's namespace. If it is empty, no notices are sent.
  secretName: ""
  # The key in that Secret that holds the Apprise URLs, one on each line.
  key: urls
  # With `all`, routine progress is reported too. With `trouble`, notices are sent only for a
  # failure, a wait that needs a person, or a maintenance window that closes with nodes left.
  level: all
  # Each notice names the cluster by this name.
  clusterName: ""

# List the groups of users to bind to each of Drainage's ClusterRoles. None is bound by default.
groups:
  # Viewers may read Drainages, Maintenances and MaintenancePolicies.
  viewer: []
  # Editors may also create, change, pause and cancel them, and so may drain any node.
  editor: []
  # Cluster admins may also delete them.
  clusterAdmin: []
  # Auditors may read them and the RBAC bindings, which `kubectl drainage audit` needs.
  auditor: []
  # Rebooters may use `then: Reboot`, if they are editors too.
  rebooter: []

# The PodMonitor scrapes the servers' metrics, and the PrometheusRule has the alerts. Both need the
# Prometheus Operator. Give them the labels by which your Prometheus selects such objects.
podMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  # The URL at which people can browse this repository. It goes in front of each alert's runbook_url.
  repositoryURL: ""
