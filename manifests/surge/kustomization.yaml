# Lets Drainages use `strategy: Surge`. Apply it on top of an install, on Kubernetes 1.30 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The policy must be in place before the grant that it confines.
sortOptions:
  order: fifo
resources:
  - policy.yaml
  - grant.yaml
configurations:
  - subjects.yaml
