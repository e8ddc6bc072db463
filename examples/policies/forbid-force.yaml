# No drain may set force.
# Needs Kubernetes 1.30. See docs/fence.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-forbid-force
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
