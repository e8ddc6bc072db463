apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - viewer.yaml
  - editor.yaml
  - cluster-admin.yaml
  - rebooter.yaml
  - auditor.yaml
  - service-account.yaml
  - plan.yaml
