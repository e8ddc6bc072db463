# Keeps the Lease and admission from queueing behind drains in the API server. Apply it on top of an
# install, on Kubernetes 1.29 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - schemas.yaml
configurations:
  - subjects.yaml
