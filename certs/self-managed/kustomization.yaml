# The default, which manifests/ includes: the webhook makes and renews its own certificate.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - roles.yaml
