apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: namespace-follows
replacements:
  - source: {kind: Service, name: drainage-webhook, fieldPath: metadata.namespace}
    targets:
      # With cert-manager, the namespace is also part of a DNS name and of an annotation.
      - select: {kind: Certificate, name: drainage-webhook}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {name: drainage, annotationSelector: cert-manager.io/inject-ca-from}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
---
# kustomize does not know that these are cluster-scoped. The `add` lets the `remove` always succeed.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: policies-have-no-namespace
target:
  kind: ValidatingAdmissionPolicy|ValidatingAdmissionPolicyBinding|FlowSchema
patch: |
  - {op: add, path: /metadata/namespace, value: none}
  - {op: remove, path: /metadata/namespace}
