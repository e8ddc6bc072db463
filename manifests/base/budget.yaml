apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: drainage
  namespace: drainage-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: drainage
