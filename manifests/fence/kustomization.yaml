# Confines what the ServiceAccount may change. Apply it on top of an install in any namespace, on
# Kubernetes 1.30 or later: see docs/fence.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
