# The whole install, serving the certificate that you keep in the Secret drainage-webhook-cert.
# You also set the two caBundles: see docs/guides/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests  # or ../../manifests/before-1.30
patches:
  - path: mount.yaml
  # Emptied and not left out, so that applying this over a default install takes the rights away.
  - target:
      kind: Role|ClusterRole
      name: drainage-certificates
    patch: '[{"op": "replace", "path": "/rules", "value": []}]'
