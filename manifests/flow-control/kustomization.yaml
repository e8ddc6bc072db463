# Keeps the Lease and admission from queueing behind drains in the API server. It needs
# Kubernetes 1.29.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - schemas.yaml
configurations:
  - subjects.yaml
