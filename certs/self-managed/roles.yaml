apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drainage-certificates
  namespace: drainage-system
rules:
  # Keep the certificate. It is created by server-side apply, so `create` holds for this name alone.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [drainage-webhook-tls]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drainage-certificates
  namespace: drainage-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drainage-certificates}
subjects:
  - {kind: ServiceAccount, name: drainage, namespace: drainage-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-certificates
rules:
  # Write the caBundle, and write it again if it is wiped.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [drainage]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drainage-certificates
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drainage-certificates}
subjects:
  - {kind: ServiceAccount, name: drainage, namespace: drainage-system}
