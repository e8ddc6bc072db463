# This policy is for the sandbox. It is like weekly-reboots.yaml, but it has no window, and it does not
# wait for the signal to last five minutes.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: reboots
spec:
  nodeSelector: pool=web
  when: [{condition: RebootRequired}]
  forSeconds: 0
  then: Reboot
