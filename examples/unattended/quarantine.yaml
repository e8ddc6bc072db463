# This policy drains a node on which node-problem-detector has reported a fault for five minutes. The
# node stays cordoned, for a person to repair or an autoscaler to remove. At most two nodes are out of
# service at a time. If more than a quarter of the nodes report a fault, the policy drains none.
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
