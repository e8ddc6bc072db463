apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-surge
rules:
  # Release a pod from its ReplicaSet and give it back. policy.yaml confines what may change.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  # See whether a released pod's ReplicaSet is still there to take it back.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  # Tell a ReadWriteOnce volume, which must never have two copies, from a shared one.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # Admit Surge only while this grant and its policy are both in place.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [drainage-surge]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drainage-surge
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drainage-surge}
subjects:
  - {kind: ServiceAccount, name: drainage, namespace: drainage-system}
