# This admission policy refuses every drain that sets force.
# It needs Kubernetes 1.30 or later. See docs/guides/audit.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-forbid-force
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
    - expression: "!variables.drain.?force.orValue(false)"
      message: this cluster forbids force; leave it out, and move the pods that need it by hand
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: drainage-forbid-force
spec:
  policyName: drainage-forbid-force
  validationActions: [Deny]
