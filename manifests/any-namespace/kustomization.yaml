# What kustomize's `namespace:` gets wrong or cannot see. List this folder under `transformers:` in
# the kustomization that sets the namespace: see docs/guides/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - transformers.yaml
