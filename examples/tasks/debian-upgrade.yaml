# These two tasks upgrade the packages of a Debian or Ubuntu node. The first one checks for updates,
# and exits with 77 if there are none and no reboot is pending. The node is then not drained.
#
#   kubectl drainage roll -l pool=web --before-task debian-check --task debian-upgrade --then Reboot
#
# The image needs only nsenter, because all other commands come from the node's own file system.
apiVersion: v1
kind: PodTemplate
metadata: {name: debian-check, namespace: drainage-tasks}
template:
  spec:
    hostPID: true
    automountServiceAccountToken: false
    containers:
      - name: check
        image: debian:stable-slim
        securityContext: {privileged: true}
        command: [nsenter, --target=1, --mount, --uts, --ipc, --net, --, sh, -ec]
        args:
          - |
            apt-get update --error-on=any
            planned=$(apt-get --simulate --with-new-pkgs upgrade)
            echo "$planned" | grep '^Inst ' || test -e /run/reboot-required || exit 77
---
apiVersion: v1
kind: PodTemplate
metadata: {name: debian-upgrade, namespace: drainage-tasks}
template:
  spec:
    hostPID: true
    automountServiceAccountToken: false
    containers:
      - name: upgrade
        image: debian:stable-slim
        securityContext: {privileged: true}
        # The upgrade runs as a systemd unit on the node, so it finishes even if this pod is deleted.
        command: [nsenter, --target=1, --mount, --uts, --ipc, --net, --,
                  systemd-run, --wait, --pipe, --collect, --unit=drainage-upgrade, sh, -ec]
        args:
          - |
            export DEBIAN_FRONTEND=noninteractive
            apt-get update --error-on=any
            apt-get --yes --with-new-pkgs -o DPkg::Lock::Timeout=600 \
              -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold upgrade
