# The whole install, for Kubernetes 1.30 or later. An older cluster takes before-1.30.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fence
  - base
  - flow-control
images:
  # No image is published. Set newName to the one that you pushed: see docs/guides/install.md.
  - name: drainage
    newTag: 1.0.0
# Needed once you add `namespace:` to this file.
transformers:
  - any-namespace
