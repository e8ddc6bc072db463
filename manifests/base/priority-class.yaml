apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: drainage
# The highest that is not a system class. Some providers keep those for kube-system.
value: 1000000000
description: Keeps Drainage running when the cluster is short of room, which is when it is needed.
