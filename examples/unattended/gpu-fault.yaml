# Reboots a node whose GPU has failed, which clears most Xid errors. If the fault outlasts the
# reboot, the node stays cordoned and the policy says so. It needs the agent, and whoever applies it
# needs the roles drainage-editor and drainage-rebooter.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: gpu-fault
spec:
  # The label of NVIDIA's GPU operator, and the condition of EKS's node monitoring agent.
  nodeSelector: nvidia.com/gpu.present=true
  when: [{condition: AcceleratedHardwareReady, status: "False"}]
  forSeconds: 60
  then: Reboot
  # Such machines are slow to boot.
  returnSeconds: 5400
  drain:
    reason: a GPU has failed
