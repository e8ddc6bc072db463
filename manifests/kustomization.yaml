apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crd.yaml
  - maintenance-crd.yaml
  - ../rbac
  - ../certs/self-managed
  - priority-class.yaml
  - deployment.yaml
  - budget.yaml
  - service.yaml
  - webhooks.yaml
images:
  # No image is published. Set newName to the one that you pushed: see docs/install.md.
  - name: drainage
    newTag: 1.0.0
