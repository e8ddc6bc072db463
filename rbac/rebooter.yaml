# Bind it beside drainage-editor. No other role of ours has this verb.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drainage-rebooter
rules:
  # The verb that the webhook asks for with `then: Reboot`. It allows nothing on the Node itself.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [reboot]
