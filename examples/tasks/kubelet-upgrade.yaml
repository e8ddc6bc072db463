# This task upgrades a node to the version of Kubernetes in the variable VERSION below. The node's
# APT sources must offer that version.
# Use it from a policy whose signal names the same version:
#
#   when: [{kubeletBelow: v1.34.3}]
#   tasks: {run: kubelet-upgrade}
#
# On a node that kubeadm set up, it first runs `kubeadm upgrade node`. So run
# `kubeadm upgrade apply` on one control-plane node yourself, before you apply the policy.
apiVersion: v1
kind: PodTemplate
metadata: {name: kubelet-upgrade, namespace: drainage-tasks}
template:
  spec:
    hostPID: true
    automountServiceAccountToken: false
    containers:
      - name: upgrade
        image: debian:stable-slim
        securityContext: {privileged: true}
        env:
          - {name: VERSION, value: 1.34.3}
        command: [nsenter, --target=1, --mount, --uts, --ipc, --net, --, sh, -ec]
        args:
          - |
            export DEBIAN_FRONTEND=noninteractive
            install_held() {
              apt-get --yes --allow-change-held-packages -o DPkg::Lock::Timeout=600 \
                -o Dpkg::Options::=--force-confold install "$1=$VERSION-*"
              apt-mark hold "$1"
            }
            apt-get update --error-on=any
            if test -e /var/lib/kubelet/kubeadm-flags.env; then
              install_held kubeadm
              kubeadm upgrade node
            fi
            install_held kubelet
            # This container keeps running during the restart, and the new kubelet reports its end.
            systemctl daemon-reload
            systemctl restart kubelet
            kubelet --version
