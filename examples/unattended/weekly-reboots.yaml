# Reboots each node that an update has asked to, one at a time, on weekend nights. It needs the
# agent, and whoever applies it needs the roles drainage-editor and drainage-rebooter.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: weekly-reboots
spec:
  nodeSelector: kubernetes.io/os=linux
  when: [{condition: RebootRequired}]
  then: Reboot
  window: {days: [Sat, Sun], start: "01:00", end: "05:00", timeZone: Europe/Berlin}
