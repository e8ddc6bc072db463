# Every drain must be refused if its plan is not safe.
# Needs Kubernetes 1.30. See docs/fence.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drainage-refuse-harm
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
