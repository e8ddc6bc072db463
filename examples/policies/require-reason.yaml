# Every drain must say why it is done.
# Needs Kubernetes 1.30. See docs/fence.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-require-reason
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A spec cannot change, and an older record must stay open to a cancel or an uncordon.
      - apiGroups: [node.cce.io]
        apiVersions: [v1]
        resources: [drainages, maintenances]
        operations: [CREATE]
  matchConditions:
    # A plan is a dry run, and touches nothing.
    - name: not-a-plan
      expression: "!request.?dryRun.orValue(false)"
  variables:
    - name: drain
      expression: >-
        request.kind.kind == 'Maintenance' ? dyn(object.spec).?drain.orValue({}) : dyn(object.spec)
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
