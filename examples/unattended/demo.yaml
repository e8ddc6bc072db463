# For the sandbox: as weekly-reboots.yaml, but at any hour and without the wait of five minutes.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: reboots
spec:
  nodeSelector: pool=web
  when: [{condition: RebootRequired}]
  forSeconds: 0
  then: Reboot
