# This is a complete policy for unattended reboots. docs/guides/unattended.md explains it. It needs
# the agent, and whoever applies it needs the roles drainage-editor and drainage-rebooter.
#
# Notices are a setting of the install, because their URLs are secret. To hear from this policy, put
# Apprise URLs in a file named urls, and follow docs/guides/notices.md:
#   kubectl -n drainage-system create secret generic drainage-notify --from-file=urls
#   helm upgrade ... --set notify.secretName=drainage-notify --set notify.clusterName=prod
apiVersion: node.cce.io/v1
kind: MaintenancePolicy
metadata:
  name: production
spec:
  nodeSelector: kubernetes.io/os=linux
  when: [{condition: RebootRequired}]
  then: Reboot

  # Take one node at a time. Wait five minutes after each, so that a bad update has time to show.
  maxUnavailable: 1
  soakSeconds: 300
  # Finish one zone before the next. Turn this on if every node has the label.
  # topologyKey: topology.kubernetes.io/zone

  # Work only in the nights before a working day, so that someone is there in the morning.
  window:
    days: [Tue, Wed, Thu]
    start: "01:00"
    end: "05:00"
    timeZone: Europe/Berlin
    # Start nothing on these dates, for example during a change freeze.
    except: [2027-11-22..2027-11-30, 2027-12-20..2028-01-03]

  # Ask for a person if a node has waited for its reboot for ten days, whatever the cause.
  overdueSeconds: 864000

  # Start no node while a critical alert fires. Turn this on once the sidecar has --prometheus-url.
  # holdWhile: ['ALERTS{alertstate="firing", severity="critical"}']

  drain:
    reason: an update needs a reboot
    # Evict the pods of Jobs and protected pods after two hours, so that none blocks a node for ever.
    waitSeconds: 7200
    # These emptyDirs hold only data that their programs can create again. A name applies in every
    # namespace, so remove the names of add-ons that you do not run.
    disposableVolumes:
      - istio-data  # Istio's sidecar
      - argocd-home  # Argo CD, like the next four
      - gpg-keyring
      - helm-working-dir
      - plugins
      - plugins-home
      - scratch-data  # CloudNativePG
