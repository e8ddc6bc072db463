# This policy reboots a node whose GPU has failed, which clears most Xid errors. If the fault is still
# there after the reboot, the node stays cordoned and the policy pauses. It needs the agent, and
# whoever applies it needs the roles drainage-editor and drainage-rebooter.
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: gpu-fault
spec:
  # NVIDIA's GPU operator sets this label, and EKS's node monitoring agent sets the condition.
  nodeSelector: nvidia.com/gpu.present=true
  when: [{condition: AcceleratedHardwareReady, status: "False"}]
  forSeconds: 60
  then: Reboot
  # Machines with GPUs are slow to boot, so they get 90 minutes and not the default hour.
  returnSeconds: 5400
  drain:
    reason: a GPU has failed
