apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-auditor
rules:
  # Follow drains and read their record.
  - apiGroups: [node.cce.io]
    resources: [drainages, maintenances]
    verbs: [get, list, watch]
  # Work out who may drain, view, delete records, or remove pods by other means.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [get, list]
  # See whether the fence and Surge's policy are in force.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [drainage-fence, drainage-surge]
    verbs: [get]
