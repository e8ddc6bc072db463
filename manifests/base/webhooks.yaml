# The webhook writes each caBundle itself. See certs/ for the other ways.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: drainage
webhooks:
  - name: mutate.drainages.node.cce.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: drainage-system
        name: drainage-webhook
        port: 9443
        path: /mutate
    rules:
      - apiGroups: [node.cce.io]
        apiVersions: [v1]
        resources: [drainages, maintenances, maintenancepolicies]
        operations: [CREATE, UPDATE]
        scope: Cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: drainage
webhooks:
  - name: validate.drainages.node.cce.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        namespace: drainage-system
        name: drainage-webhook
        port: 9443
        path: /validate
    rules:
      - apiGroups: [node.cce.io]
        apiVersions: [v1]
        resources: [drainages, maintenances, maintenancepolicies]
        operations: [CREATE, UPDATE]
        scope: Cluster
