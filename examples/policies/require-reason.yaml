# Every drain must say why it is done.
# Needs Kubernetes 1.30. See docs/guides/audit.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-require-reason
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [node.cce.io]
        apiVersions: [v1]
        resources: [drainages, maintenances, maintenancepolicies]
        operations: [CREATE, UPDATE]
  matchConditions:
    # A plan is a dry run, and touches nothing.
    - name: not-a-plan
      expression: "!request.?dryRun.orValue(false)"
    # What is older than this rule can still be cancelled, paused or uncordoned.
    - name: a-new-drain
      expression: oldObject == null || dyn(object.spec).?drain != dyn(oldObject.spec).?drain
  variables:
    - name: drain
      expression: >-
        request.kind.kind == 'Drainage' ? dyn(object.spec) : dyn(object.spec).?drain.orValue({})
  validations:
    - expression: variables.drain.?reason.orValue('').trim() != ''
      message: this cluster requires a reason for each drain; set reason, or pass --reason
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: drainage-require-reason
spec:
  policyName: drainage-require-reason
  validationActions: [Deny]
