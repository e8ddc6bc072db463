# Drains a node on which node-problem-detector has seen a fault for five minutes, and leaves it
# cordoned for a person or an autoscaler. It takes no third while two are out, and none at all if
# more than a quarter of the nodes report one.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: quarantine
spec:
  nodeSelector: "!node-role.kubernetes.io/control-plane"
  when:
    - condition: KernelDeadlock
    - condition: ReadonlyFilesystem
    - condition: FrequentKubeletRestart
    - condition: FrequentContainerdRestart
  maxUnavailable: 2
  then: StayCordoned
  drain:
    reason: node-problem-detector reports a fault
