apiVersion: node.cce.io/v1
kind: Drainage
metadata:
  name: 192.168.1.67-1721616409999
spec:
  nodeName: 192.168.1.67
  force: true
  timeout: 0
