# This admission policy refuses every drain that gives no reason.
# It needs Kubernetes 1.30 or later. See docs/guides/audit.md.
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
    # Allow dry runs. They change nothing, and the plugin uses them to get a plan.
    - name: not-a-plan
      expression: "!request.?dryRun.orValue(false)"
    # Check only new drain settings, so that an older object can still be cancelled or paused.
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
