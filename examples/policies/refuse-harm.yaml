# This admission policy requires onHarm: Refuse, so that no drain starts if its plan is not safe.
# It needs Kubernetes 1.30 or later. See docs/guides/audit.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-refuse-harm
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
    - expression: variables.drain.?onHarm.orValue('Warn') == 'Refuse'
      message: this cluster requires each drain to refuse harm; set onHarm to Refuse
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: drainage-refuse-harm
spec:
  policyName: drainage-refuse-harm
  validationActions: [Deny]
