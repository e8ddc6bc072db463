# The whole install, with cert-manager issuing the certificate and writing the caBundles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../own-secret
  - certificate.yaml
patches:
  - target:
      kind: MutatingWebhookConfiguration|ValidatingWebhookConfiguration
    patch: |
      - op: add
        path: /metadata/annotations
        value:
          cert-manager.io/inject-ca-from: drainage-system/drainage-webhook
# Needed once you add `namespace:` to this file.
transformers:
  - ../../manifests/any-namespace
