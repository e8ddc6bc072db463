# The built-in cluster-admin covers all this. It is never redefined: uninstalling would delete it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-cluster-admin
rules:
  # Follow drains and read their record.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances, maintenancepolicies]
    verbs: [get, list, watch]
  # See which nodes there are, and which are cordoned.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # Start a drain or a roll, and steer it. The webhook says what may change.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances, maintenancepolicies]
    verbs: [create, patch, update]
  # The verb that the webhook asks for. It allows nothing on the Node itself.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [drain]
  # Delete records, which also stops a running drain.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances, maintenancepolicies]
    verbs: [delete, deletecollection]
  # See whether a sidecar is there to act, and to vouch for a drained node.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [drainage-sidecar]
    verbs: [get, list]
