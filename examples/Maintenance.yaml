# This Maintenance drains the pool two nodes at a time, one zone after another, on weekend nights.
# Each drained node then waits for you to reboot it. To reboot each one with a command of yours, run:
#   kubectl drainage roll --attach kernel-upgrade --exec CMD
apiVersion: node.cce.io/v1
kind: Maintenance
metadata:
  name: kernel-upgrade
spec:
  nodeSelector: pool=web
  maxUnavailable: 2
  topologyKey: topology.kubernetes.io/zone
  window:
    days: [Sat, Sun]
    start: "01:00"
    end: "05:00"
    timeZone: Europe/Berlin
  then: AwaitReboot
  drain:
    ignoreDaemonSets: true
    timeout: 1800
    reason: kernel upgrade
