# The whole install, for a cluster that is too old for the fence. On 1.29, add ../flow-control.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
images:
  # No image is published. Set newName to the one that you pushed: see docs/guides/install.md.
  - name: drainage
    newTag: 1.0.0
