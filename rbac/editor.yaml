apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-editor
rules:
  # Follow drains and read their record.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances]
    verbs: [get, list, watch]
  # See which nodes there are, and which are cordoned.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # Start a drain, and annotate it to cancel or uncordon. The webhook keeps the spec as it is.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances]
    verbs: [create, patch, update]
  # The verb that the webhook asks for. It allows nothing on the Node itself.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [drain]
