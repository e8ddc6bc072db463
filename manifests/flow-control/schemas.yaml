# Both servers use one ServiceAccount, so by default all their requests wait in one flow. These
# schemas part them among three of the built-in priority levels. The lowest precedence wins.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: drainage-lease
spec:
  matchingPrecedence: 870
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: drainage, namespace: drainage-system}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: ["*"]
          namespaces: ["*"]
---
# What the webhook must know to answer. A plan is not among it: a create goes ahead without one.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: drainage-admission
spec:
  matchingPrecedence: 880
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: drainage, namespace: drainage-system}
      resourceRules:
        - apiGroups: [authorization.k8s.io]
          resources: [subjectaccessreviews]
          verbs: [create]
          clusterScope: true
        - apiGroups: [""]
          resources: [nodes]
          verbs: [get, list]
          clusterScope: true
        - apiGroups: [node.cce.io]
          resources: [maintenances, maintenancepolicies]
          verbs: [get, list]
          clusterScope: true
        - apiGroups: [admissionregistration.k8s.io]
          resources: [validatingadmissionpolicybindings]
          verbs: [get]
          clusterScope: true
      nonResourceRules:
        - nonResourceURLs: [/version]
          verbs: [get]
---
# The rest, where it would be anyway, except in kube-system: a built-in schema of precedence 900
# puts that namespace's accounts in workload-high, beside admission.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: drainage-drains
spec:
  matchingPrecedence: 890
  priorityLevelConfiguration: {name: workload-low}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: drainage, namespace: drainage-system}
      resourceRules:
        - apiGroups: ["*"]
          resources: ["*"]
          verbs: ["*"]
          clusterScope: true
          namespaces: ["*"]
