# This policy reboots each node that needs it after an update, one at a time, on weekend nights. It
# needs the agent, and whoever applies it needs the roles drainage-editor and drainage-rebooter.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: weekly-reboots
spec:
  nodeSelector: kubernetes.io/os=linux
  when: [{condition: RebootRequired}]
  then: Reboot
  window: {days: [Sat, Sun], start: "01:00", end: "05:00", timeZone: Europe/Berlin}
  # A node is left alone if its drain could lose data or stop a service. When you apply this file,
  # kubectl's warnings name those nodes, and suggest a change to `drain` that would allow their drains.
  drain:
    # Istio's sidecar keeps a cache in this emptyDir, in every pod of a mesh.
    disposableVolumes: [istio-data]
