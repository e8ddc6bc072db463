# This task lets the next node start only when every object of a custom resource is healthy. It reads
# FIELD in each object of RESOURCE, and compares it with the regular expression GOOD.
#
#   kubectl drainage roll -l pool=storage --after-task wait-for-status --recover-seconds 2h
#
# As written, it waits until no Longhorn volume is degraded. A detached volume reports `unknown`.
# For Rook, set the three variables to cephclusters.ceph.rook.io, .status.ceph.health and HEALTH_OK,
# and change the ClusterRole too.
apiVersion: v1
kind: ServiceAccount
metadata: {name: wait-for-status, namespace: drainage-tasks}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: drainage-task-wait-for-status}
rules:
  - {apiGroups: [longhorn.io], resources: [volumes], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: drainage-task-wait-for-status}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drainage-task-wait-for-status}
subjects:
  - {kind: ServiceAccount, name: wait-for-status, namespace: drainage-tasks}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: wait-for-status, namespace: drainage-tasks}
template:
  spec:
    serviceAccountName: wait-for-status
    containers:
      - name: check
        image: alpine/kubectl  # any image with sh, grep and kubectl
        env:
          - {name: RESOURCE, value: volumes.longhorn.io}
          - {name: FIELD, value: .status.robustness}
          - {name: GOOD, value: healthy|unknown}
        # The script checks once. If it fails, Drainage runs it again until recoverSeconds is over.
        command: [sh, -ec]
        args:
          - |
            line="{.metadata.namespace}/{.metadata.name} is {$FIELD}{'\n'}"
            found=$(kubectl get "$RESOURCE" --all-namespaces -o "jsonpath={range .items[*]}$line{end}")
            test -n "$found" || { echo "there are no $RESOURCE"; exit 1; }
            if echo "$found" | grep -Ev " is ($GOOD)\$"; then exit 1; fi
            echo "each of the $RESOURCE is $GOOD"
