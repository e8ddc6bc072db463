# What every install has. Apply the folder above, or ../before-1.30.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - maintenance-crd.yaml
  - ../../rbac
  - ../../certs/self-managed
  - priority-class.yaml
  - deployment.yaml
  - budget.yaml
  - service.yaml
  - webhooks.yaml
