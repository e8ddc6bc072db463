# With no name, `kubectl create` gets one from the webhook. `kubectl apply` needs one in the file.
apiVersion: node.cce.io/v1
kind: Drainage
spec:
  nodeName: 192.168.1.68
  ignoreDaemonSets: true
  strategy: Rolling
  timeout: 1800
  podSelector: app!=db
  reason: kernel upgrade
