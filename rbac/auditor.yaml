apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-auditor
rules:
  # Follow drains and read their record.
  - apiGroups: [node.cce.io]
    resources: [drainages]
    verbs: [get, list, watch]
  # Work out who may drain, view, delete records, or remove pods by other means.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [get, list]
