# This Drainage evicts the pods of each workload one at a time, leaves the pods with app=db on the
# node, and fails after 30 minutes. Create it with `kubectl create -f`, and the webhook gives it a
# name. To use `kubectl apply`, add metadata.name.
apiVersion: node.cce.io/v1
kind: Drainage
spec:
  nodeName: 192.168.1.68
  ignoreDaemonSets: true
  strategy: Rolling
  timeout: 1800
  podSelector: app!=db
  reason: kernel upgrade
