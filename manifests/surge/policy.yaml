apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-surge
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [UPDATE]
  matchConditions:
    # It names no namespace, so it follows the grant. The right, which comes with that grant, tells
    # our account from a namesake.
    - name: drainage-only
      expression: |-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:drainage$') &&
        authorizer.group('admissionregistration.k8s.io').resource('validatingadmissionpolicybindings').name('drainage-surge').check('get').allowed()
  variables:
    - {name: labels, expression: "object.metadata.?labels.orValue({})"}
    - {name: oldLabels, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: notes, expression: "object.metadata.?annotations.orValue({})"}
    - {name: oldNotes, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
    - expression: object.spec == oldObject.spec
      message: Drainage may not change a pod's spec
    - expression: |-
        [variables.labels, variables.oldLabels].all(side, side.all(key,
          key in ['pod-template-hash', 'node.cce.io/released-by'] ||
          variables.labels[?key] == variables.oldLabels[?key]))
      message: Drainage may change only the labels pod-template-hash and node.cce.io/released-by
    - expression: |-
        [variables.notes, variables.oldNotes].all(side, side.all(key,
          key == 'node.cce.io/released-from' || variables.notes[?key] == variables.oldNotes[?key]))
      message: Drainage may change only the annotation node.cce.io/released-from
    - expression: |-
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?generateName == oldObject.metadata.?generateName
      message: Drainage may not change a pod's owners, finalizers or generateName
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: drainage-surge
spec:
  policyName: drainage-surge
  validationActions: [Deny]
