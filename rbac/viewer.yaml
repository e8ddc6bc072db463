apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-viewer
rules:
  # Follow drains and read their record.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances, maintenancepolicies]
    verbs: [get, list, watch]
  # See which nodes there are, and which are cordoned.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # See whether a sidecar is there to act, and to vouch for a drained node.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [drainage-sidecar]
    verbs: [get, list]
