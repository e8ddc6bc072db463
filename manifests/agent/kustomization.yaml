# Lets Drainages and rolls use `then: Reboot`. Apply it on top of an install, on Kubernetes 1.30 or
# later. It keeps a namespace of its own, so leave it out of an overlay that sets one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policy.yaml
  - grant.yaml
  - daemonset.yaml
images:
  # No image is published. Set newName to the one that you pushed: see docs/guides/install.md.
  - name: drainage
    newTag: 1.0.0
