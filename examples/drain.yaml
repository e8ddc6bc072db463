# This Drainage drains one node. Almost every real node runs DaemonSet pods, so it needs
# ignoreDaemonSets. Create it with `kubectl create -f`, and the webhook gives it a name.
apiVersion: node.cce.io/v1
kind: Drainage
spec:
  nodeName: web-1
  ignoreDaemonSets: true
  reason: failing disk
