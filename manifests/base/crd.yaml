apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: drainages.node.cce.io
  annotations:
    # Deleting the CRD erases every Drainage, and they are the record of who drained what.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: node.cce.io
  scope: Cluster
  names:
    kind: Drainage
    listKind: DrainageList
    plural: drainages
    singular: drainage
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.nodeName}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Progress, type: string, jsonPath: .status.progress}
        - {name: Requester, type: string, jsonPath: .metadata.annotations.node\.cce\.io/requested-by}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Outage, type: string, jsonPath: .status.outage.state}
        - {name: Waits, type: string, jsonPath: ".status.outage.waitingFor[0].reason"}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            A Drainage cordons one node and evicts its pods, as `kubectl drain` does, but from
            inside the cluster. It always respects PodDisruptionBudgets. It runs once, and then
            stays as a record of who drained the node and why. With spec.then, it also follows the
            node through a reboot or other work, and uncordons it afterwards.

            To cancel a Drainage, annotate it with node.cce.io/drainage-disable=true. To uncordon
            the node after the drain has ended or was cancelled, annotate it with
            node.cce.io/drainage-uncordon=true. To see what a drain would do, create the Drainage
            with --dry-run=server.
          required: [spec]
          properties:
            apiVersion:
              type: string
              description: The API version, which is always node.cce.io/v1.
            kind:
              type: string
              description: The kind, which is always Drainage.
            metadata: {type: object}
            spec:
              type: object
              description: >-
                The spec says which node to drain, how to drain it, and what follows the drain. Only
                nodeName is required, but most nodes also need ignoreDaemonSets. The spec cannot be
                changed after the Drainage is created.
              required: [nodeName]
              properties:
                nodeName:
                  type: string
                  minLength: 1
                  maxLength: 253
                  description: >-
                    The name of the node to drain, as `kubectl get nodes` shows it. The node must
                    exist, and you need the RBAC verb `drain` on it.
                force:
                  type: boolean
                  default: false
                  description: >-
                    If true, the drain leaves DaemonSet pods in place, deletes pods that have no
                    controller, and evicts pods that have emptyDir volumes. Nothing recreates a pod
                    that has no controller, and the data in an emptyDir is lost. If false, such a
                    pod makes the drain fail, unless a narrower field such as ignoreDaemonSets or
                    deleteEmptyDirData allows it. This field never overrides a PodDisruptionBudget.
                    Defaults to false.
                timeout:
                  # The webhook refuses a negative value, so that it can report the other faults with it.
                  type: integer
                  format: int32
                  maximum: 2147483647
                  default: 0
                  description: >-
                    The drain fails if it has not ended this many seconds after the Drainage was
                    created. Time spent in the phase Pending counts too. The timeout itself does not
                    uncordon the node. The value must not be negative. Defaults to 0, which means no
                    limit.
                ignoreDaemonSets:
                  type: boolean
                  description: >-
                    If true, the drain leaves DaemonSet pods on the node. If false, a DaemonSet pod
                    makes the drain fail, unless force is true. Almost every real node runs such
                    pods, so you usually need this field. Defaults to false.
                deleteEmptyDirData:
                  type: boolean
                  description: >-
                    If true, the drain evicts pods that have emptyDir volumes, and the data in those
                    volumes is lost. If false, such a pod makes the drain fail, unless another field
                    allows it. To allow only some volumes to be lost, use deleteScratchData or
                    disposableVolumes instead. Defaults to false.
                gracePeriodSeconds:
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 2147483647
                  description: >-
                    The number of seconds that each evicted pod gets to terminate. It must be at
                    least 1. By default, each pod gets its own terminationGracePeriodSeconds.
                podSelector:
                  type: string
                  maxLength: 4096
                  description: >-
                    A label selector, written as for `kubectl get -l`, such as `app=web,tier!=db`.
                    Only the pods that match it are evicted, but the node is still cordoned. It can
                    have up to 4,096 characters, and cannot be used together with spec.then. By
                    default, all pods are selected.
                reason:
                  type: string
                  maxLength: 1024
                  description: >-
                    Your reason for the drain, as free text of up to 1,024 characters. It is kept in
                    the record, and is shown in Events and in the Node's condition DrainInProgress.
                strategy:
                  type: string
                  enum: [Parallel, Rolling, Surge]
                  description: >-
                    The pace at which the pods of one workload are evicted. PodDisruptionBudgets
                    apply with every strategy. Defaults to Parallel.

                    - Parallel: All pods are evicted at once. A workload that has no
                    PodDisruptionBudget may be down for a while.

                    - Rolling: The pods of a workload are evicted one at a time, and only while all
                    of its replicas are Ready.

                    - Surge: A replacement for a Deployment's pod is started first, and the pod is
                    evicted when the replacement is Ready. Other pods are evicted as with Rolling.
                    An admin must have installed the optional Surge manifests.
                    Because the replacement comes first, even a PodDisruptionBudget with
                    maxUnavailable 0 allows the eviction.

                    On a node that is not Ready, every strategy acts as Parallel.
                onHarm:
                  type: string
                  enum: [Warn, Refuse]
                  description: >-
                    What to do if the drain is not safe. When a Drainage is created, the admission
                    webhook makes a plan, which is a forecast of the drain. The plan is not safe if
                    the drain would never end, or if it would do harm that spec.accept does not
                    list, such as downtime or loss of data. Defaults to Warn.

                    - Warn: The drain goes ahead, and kubectl prints the problems as warnings.

                    - Refuse: The Drainage is not created. The plan is also checked again just
                    before the drain starts.
                waitFor:
                  type: array
                  maxItems: 64
                  items: {type: string, enum: [Protected, Jobs]}
                  description: >-
                    The kinds of pods that the drain does not evict, but leaves to finish by
                    themselves. The other pods are evicted meanwhile. Use waitSeconds to limit the
                    wait. By default, the drain waits only for pods that have the annotation
                    node.cce.io/drain=wait.

                    - Protected: The drain waits for pods that are marked for another tool as not to
                    be disrupted. The marks are the annotations karpenter.sh/do-not-disrupt and
                    cluster-autoscaler.kubernetes.io/safe-to-evict=false (or on-completion), and the
                    label cluster.x-k8s.io/drain=wait-completed.

                    - Jobs: The drain waits for pods that belong to a Job.
                waitSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    The longest time to wait for pods that are left to finish, in seconds from the
                    start of the drain. After that time they are evicted. This applies to the pods
                    that waitFor selects, and to pods that have the annotation
                    node.cce.io/drain=wait. With 0, they are evicted without a wait. By default,
                    there is no limit.
                disposableVolumes:
                  type: array
                  maxItems: 64
                  items: {type: string, minLength: 1, maxLength: 63}
                  description: >-
                    The names of emptyDir volumes whose data may be lost, such as [istio-*, cache].
                    In a name, * matches any text. A pod is evicted like any other if all of its
                    emptyDir volumes match. The names apply in every namespace. The list can have up
                    to 64 names, and is empty by default.
                deleteScratchData:
                  type: boolean
                  description: >-
                    If true, the drain evicts pods whose emptyDir volumes hold only scratch data,
                    and that data is lost. Defaults to false. An emptyDir holds scratch data if any
                    of these is true:

                    - Its medium is Memory or HugePages.

                    - Each of its mounts is at /tmp itself, or at or under /run, /var/run,
                    /var/cache or /dev/shm.

                    - Its pod has the annotation
                    cluster-autoscaler.kubernetes.io/safe-to-evict=true, or names the volume in the
                    annotation cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes.
                minReadySeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    A pod of a StatefulSet, or of an operator's custom resource, is evicted only
                    when the other Ready pods of that workload have been Ready for this many
                    seconds. This gives a database replica time to catch up before its primary is
                    evicted. Defaults to 0, which means no wait.
                volumeDetachSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    The longest time, in seconds, to wait for volumes to detach from the node after
                    the pods have gone. If a volume is still attached after that, the drain succeeds
                    and lists it in status.attachedVolumes, but the node does not count as fully
                    drained. With 0, the drain does not wait. It also does not wait on a node that
                    is not Ready. Defaults to 120.
                loadBalancerSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    If this field is set, the node is taken out of external load balancers when it
                    is cordoned, with the label
                    node.kubernetes.io/exclude-from-external-load-balancers. The drain then waits
                    this many seconds before it evicts the first pod. The label is removed when the
                    node is uncordoned. By default, the label is not set.
                accept:
                  type: array
                  maxItems: 64
                  items:
                    type: string
                    enum: [DataLoss, Downtime, JobFails, MistypedMark, NoPlaceToGo, NoReplacement,
                           NoRoom, Protected, Quorum, ReplacementNotReady, Tight, Unchecked]
                  description: >-
                    The kinds of harm that you accept. The plan, which is the webhook's forecast of
                    the drain, reports each problem as a finding. A finding that is listed here no
                    longer makes the plan unsafe (see onHarm). This does not help if the drain could
                    never end, and it never overrides a PodDisruptionBudget. The list is empty by
                    default.

                    - DataLoss: Pods that have no controller, or data in emptyDir volumes, would be
                    lost.

                    - Downtime: A workload would have no Ready replica for a while.

                    - JobFails: An eviction would make a Job fail.

                    - MistypedMark: A pod would be evicted because its annotation node.cce.io/drain
                    is written wrongly.

                    - NoPlaceToGo: A scheduling rule, such as affinity or a taint, leaves no other
                    node for a pod.

                    - NoReplacement: An evicted pod would not be recreated, because of a
                    ResourceQuota or a StatefulSet with OrderedReady.

                    - NoRoom: The other nodes lack the resources for a pod.

                    - Protected: A pod that is marked as not to be disrupted would be evicted.

                    - Quorum: A group of pods that needs a majority, such as etcd, would lose it.
                    With this value, a Drainage that has spec.then also stops waiting for other
                    members of the group and for other control-plane nodes.

                    - ReplacementNotReady: A workload already lacks a replica, and that replica
                    cannot start.

                    - Tight: There may be harm, depending on where the scheduler puts the pods.

                    - Unchecked: The plan could not check something, such as a pod that uses another
                    scheduler.
                then:
                  type: string
                  enum: [AwaitRelease, AwaitReboot, Reboot, StayCordoned]
                  description: >-
                    What happens after the node is drained. By default nothing does: the Drainage
                    ends, and the node stays cordoned.

                    - AwaitRelease: The node waits until someone uncordons it. If it has a `run`
                    task or a command, it is uncordoned when that has succeeded and the node is
                    healthy.

                    - AwaitReboot: You or your tools reboot the node. It is uncordoned when it has a
                    new boot ID and is healthy.

                    - Reboot: The optional DaemonSet drainage-agent reboots the node. It is
                    uncordoned when it has a new boot ID and is healthy. You need the RBAC verb
                    `reboot` on the node.

                    - StayCordoned: The node stays cordoned, and is not expected back. Use this to
                    retire a node.

                    With any of these values, the drain does not start while it would endanger a
                    quorum, such as etcd's. The steps after the drain are reported in status.outage.
                    This field cannot be used together with podSelector.
                awaitCommand:
                  type: boolean
                  description: >-
                    If true, the drained node waits for a command that someone runs on their own
                    machine, and is done only if that command succeeds. `kubectl drainage roll
                    --exec` sets this field and runs the command, so you seldom set it yourself. It
                    requires spec.then, and cannot be used together with tasks.run. Defaults to
                    false.
                tasks:
                  type: object
                  description: >-
                    Tasks are pods that run on the node before the drain, while the node is drained,
                    or after it is back in service. Each value is the name of a PodTemplate in the
                    namespace drainage-tasks, and you need the RBAC verb `use` on that PodTemplate.
                    This field requires spec.then, and an admin must have installed the optional
                    manifests for tasks. By default, no task runs.
                  properties:
                    before:
                      type: string
                      maxLength: 253
                      description: >-
                        The name of the PodTemplate to run before the node is cordoned. If the pod
                        exits with 0, the drain starts. If it exits with 77, there is nothing to do,
                        and the node is not drained. With any other exit code, the task is tried
                        again later, so it must be safe to run twice.
                    run:
                      type: string
                      maxLength: 253
                      description: >-
                        The name of the PodTemplate to run on the fully drained node, for example to
                        install updates. It runs only once. If the pod exits with 0, the step in
                        spec.then follows. With any other exit code, the node fails and stays
                        cordoned. It cannot be used together with awaitCommand.
                    after:
                      type: string
                      maxLength: 253
                      description: >-
                        The name of the PodTemplate to run when the node is back in service and the
                        evicted workloads have recovered, for example to check a database. It is
                        tried again until it exits with 0. The node fails if that takes longer than
                        recoverSeconds, which therefore must not be 0.
                returnSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    The number of seconds that the drained node has to be healthy again. After that
                    time, the node fails and stays cordoned. A node is healthy when it is Ready, its
                    static pods and DaemonSet pods are Ready again, and none of its conditions
                    reports a new fault. The time starts when the node is drained, and starts again
                    when a task or a command succeeds. 0 means no limit. Defaults to 3600 if a
                    reboot, a `run` task or a command is awaited, and to no limit otherwise. It
                    requires spec.then.
                recoverSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    The number of seconds that the evicted workloads have to become as available as
                    they were before the drain. The time starts when the node is back, or when it is
                    drained if spec.then is StayCordoned. If they take longer, the node fails, but
                    it is not cordoned again. With 0, the workloads are not waited for. Defaults to
                    900. It requires spec.then.
                soakSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  description: >-
                    The number of seconds to wait after the evicted workloads have recovered, before
                    the node counts as done. This gives a bad update time to show its effects. The
                    wait starts again if one of those workloads loses a replica meanwhile. Defaults
                    to 0. It requires spec.then.
            status:
              type: object
              description: >-
                The status says how far the drain has come. It is written only by the sidecar, which
                is the controller in the Deployment drainage.
              properties:
                phase:
                  type: string
                  enum: [Pending, Running, Succeeded, Failed, Cancelled]
                  description: >-
                    The state of the drain itself. What follows the drain is in status.outage. The
                    field is absent until the sidecar has seen the Drainage.

                    - Pending: The drain has not started. The message says what it waits for.

                    - Running: The node is being cordoned, and its pods are being evicted.

                    - Succeeded: Every pod that should leave has gone, or is listed in leftBehind.

                    - Failed: The drain ended before it was complete. The condition Finished gives
                    the reason.

                    - Cancelled: The drain was cancelled, or its `before` task found nothing to do.
                    Pods that were evicted do not come back.
                message:
                  type: string
                  description: >-
                    One line, for a person to read, that says what the drain is doing or how it
                    ended.
                progress:
                  type: string
                  description: >-
                    The number of pods that have gone, out of all the pods that must go, such as
                    3/10.
                nodeUID:
                  type: string
                  description: >-
                    The UID of the Node. A node that is deleted and registers again under the same
                    name has another UID, and counts as another node.
                conditions:
                  type: array
                  description: >-
                    The steps that have happened so far, with the oldest first. To wait for a
                    successful drain, use `kubectl wait --for=condition=Finished`.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        type: string
                        description: >-
                          The step that this condition reports.

                          - Started: The drain has started.

                          - Finished: The drain has ended. The status is True if it succeeded, and
                          False if it failed.

                          - Cancelled: The Drainage was cancelled.

                          - Uncordoned: A request to uncordon the node was answered. The status is
                          True if the node was schedulable afterwards.
                      status:
                        type: string
                        description: The status of the condition, which is True or False.
                      reason:
                        type: string
                        description: >-
                          The cause, as one CamelCase word for programs to read. If Finished is
                          False, it is one of these:

                          - Abandoned: The drain was not allowed to go on, for example because of a
                          DaemonSet pod or an emptyDir volume.

                          - Timeout: The time in spec.timeout ran out.

                          - NodeDeleted: The node was deleted.

                          - NodeUncordoned: Someone uncordoned the node.

                          - Restored: The Drainage was restored from a backup, so it is only a
                          record.
                      message:
                        type: string
                        description: The details, for a person to read.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: The time at which this step happened.
                pods:
                  type: object
                  description: The numbers of pods that the drain has found on the node.
                  properties:
                    total:
                      type: integer
                      description: The sum of removed, remaining and ignored.
                    removed:
                      type: integer
                      description: The number of pods that have gone from the node.
                    remaining:
                      type: integer
                      description: >-
                        The number of pods that should leave and are still on the node. Pods that
                        are terminating, or are listed in leftBehind, count too.
                    ignored:
                      type: integer
                      description: >-
                        The number of pods that the drain leaves on the node, such as static pods,
                        DaemonSet pods, and pods that podSelector does not match.
                blockers:
                  type: array
                  maxItems: 50
                  description: >-
                    The pods that hold up the drain, each with the cause. The list is sorted by
                    namespace and name, and has at most 50 entries. The field held has the same
                    information, grouped by cause.
                  items:
                    type: object
                    required: [namespace, name, reason, message]
                    properties:
                      namespace:
                        type: string
                        description: The namespace of the pod.
                      name:
                        type: string
                        description: The name of the pod.
                      reason:
                        type: string
                        description: >-
                          Why the pod is still on the node, as one word for programs to read.

                          - DisruptionBudget: A PodDisruptionBudget allows no eviction now.

                          - MultipleBudgets: Two PodDisruptionBudgets select the pod, so Kubernetes
                          will not evict it.

                          - ReplacementNotReady: Another replica of the workload is not Ready, or
                          has not been Ready for long enough.

                          - Protected: The pod is left to finish (see spec.waitFor).

                          - Order: Pods with a lower node.cce.io/drain-order must go first.

                          - Finalizer: The grace period is over, and a finalizer keeps the pod.

                          - SlowToStop: The pod is still there 30 seconds after the end of its grace
                          period.

                          - NotStopping: The eviction was accepted, but the pod is not terminating.

                          - EvictionError: Another admission webhook refused the eviction, or the
                          API server failed.

                          - DaemonSet, NoController, EmptyDir: The spec does not allow the drain to
                          go on with such a pod, so the drain has failed.
                      message:
                        type: string
                        description: The cause and what you can do about it, for a person to read.
                      stuck:
                        type: boolean
                        description: This is true if waiting will not help, so a person must act.
                      cause:
                        type: string
                        description: >-
                          The part of the message that gives the cause. It is set only if there are
                          remedies.
                      advice:
                        type: string
                        description: >-
                          The part of the message that says what would help, other than a change of
                          the spec. It is set only if there are remedies.
                      remedies: &remedies
                        type: array
                        description: >-
                          Settings that would remove this cause. Any one of them is enough. A
                          Drainage's spec cannot change, so use the setting in a new Drainage.
                        items:
                          type: object
                          required: [field, value]
                          properties:
                            field:
                              type: string
                              description: >-
                                The name of a field of the spec, such as ignoreDaemonSets.
                            value:
                              x-kubernetes-preserve-unknown-fields: true
                              description: The value to give that field.
                blockersOmitted:
                  type: integer
                  description: >-
                    The number of pods that hold up the drain, but did not fit in the list blockers.
                held:
                  type: array
                  maxItems: 20
                  description: >-
                    The pods that hold up the drain, grouped by cause. Causes that need a person
                    come first, and then those that hold the most pods. The list has at most 20
                    entries.
                  items:
                    type: object
                    required: [reason, pods, message]
                    properties:
                      reason:
                        type: string
                        description: >-
                          The cause, as one word for programs to read. See `kubectl explain
                          drainage.status.blockers.reason` for the values.
                      pods:
                        type: integer
                        description: The number of pods that are still on the node for this cause.
                      message:
                        type: string
                        description: The cause and what you can do about it, for a person to read.
                      stuck:
                        type: boolean
                        description: This is true if waiting will not help, so a person must act.
                      cause:
                        type: string
                        description: >-
                          The part of the message that gives the cause. It is set only if there are
                          remedies.
                      advice:
                        type: string
                        description: >-
                          The part of the message that says what would help, other than a change of
                          the spec. It is set only if there are remedies.
                      remedies: *remedies
                foundCordoned:
                  type: boolean
                  description: >-
                    This is true if something other than this Drainage had already cordoned the node
                    when the drain started.
                untouched:
                  type: boolean
                  description: >-
                    This is true if the drain failed with the reason Abandoned before it had evicted
                    any pod. The node is then left as it was found.
                evicted:
                  type: array
                  maxItems: 500
                  description: >-
                    The pods that this drain has evicted, with the oldest eviction first. The list
                    has at most 500 entries.
                  items:
                    type: object
                    required: [namespace, name, time]
                    properties:
                      namespace:
                        type: string
                        description: The namespace of the pod.
                      name:
                        type: string
                        description: The name of the pod.
                      owner:
                        type: string
                        description: >-
                          The workload that the pod belonged to, as Kind/name, such as
                          Deployment/web. It is empty if the pod had no controller.
                      time:
                        type: string
                        format: date-time
                        description: The time at which the pod was evicted.
                      unconfirmed:
                        type: boolean
                        description: >-
                          This is true if the sidecar was about to evict the pod and the pod has
                          gone, but no reply to the eviction was received, for example because the
                          sidecar restarted. Something else may have deleted the pod.
                evictedOmitted:
                  type: integer
                  description: The number of evicted pods that did not fit in the list evicted.
                attachedVolumes:
                  type: array
                  maxItems: 256
                  items: {type: string}
                  description: >-
                    The volumes that are still attached to the node. The volumes of pods that stay
                    on the node, such as DaemonSet pods, are not listed. The list has at most 256
                    entries.
                leftBehind:
                  type: array
                  maxItems: 50
                  description: >-
                    The pods that are still on the node although the drain has succeeded. If there
                    are any, the node does not count as fully drained, so no reboot, `run` task or
                    command follows. The list is sorted by namespace and name, and has at most 50
                    entries.
                  items:
                    type: object
                    required: [namespace, name, reason, message]
                    properties:
                      namespace:
                        type: string
                        description: The namespace of the pod.
                      name:
                        type: string
                        description: The name of the pod.
                      reason:
                        type: string
                        description: >-
                          Why the pod was left behind, as one word for programs to read.

                          - Returns: Its workload kept sending new pods to the cordoned node.

                          - Unconfirmed: The pod was evicted, but the node is not Ready, so no
                          kubelet confirms that the pod has stopped.

                          - LastDrainer: It is the last pod of the Deployment drainage itself, and
                          no other node can run it.
                      message:
                        type: string
                        description: The cause and what you can do about it, for a person to read.
                outage:
                  type: object
                  description: >-
                    The outage is the node's whole time out of service: the drain, the work on the
                    node such as a reboot, and the node's return. The steps after the drain depend
                    on spec.then.
                  required: [state]
                  properties:
                    state:
                      type: string
                      enum: [Waiting, Draining, Drained, Returning, Recovering, Done, Skipped,
                             Failed]
                      description: >-
                        How far the node has come.

                        - Waiting: The drain has not started, or the node was put off until later.

                        - Draining: The node is cordoned, and its pods are being evicted.

                        - Drained: The drain has succeeded. The work on the node, if there is any,
                        has not ended yet.

                        - Returning: The node is down or has been worked on, and is not healthy yet.

                        - Recovering: The node is back. The evicted workloads, the `after` task or
                        soakSeconds are being waited for.

                        - Done: Nothing is left to do.

                        - Skipped: The node was skipped, or the outage was cancelled.

                        - Failed: The node could not be fully drained, the work on it failed, or the
                        node or its workloads were not back in time.
                    message:
                      type: string
                      description: >-
                        Why the node failed or was put off, or in what state it was left. This is
                        for a person to read.
                    waitingFor:
                      type: array
                      maxItems: 20
                      description: >-
                        What the outage is waiting for now. The list has at most 20 entries.
                      items:
                        type: object
                        required: [reason, object, message]
                        properties:
                          reason:
                            type: string
                            description: >-
                              The kind of wait, as one word for programs to read, such as
                              DisruptionBudget, Quorum, Reboot or NodeNotReady. The manual's page
                              docs/guides/stuck.md lists every reason, and says what to do about it.
                          object:
                            type: object
                            description: >-
                              The object that is being waited for, such as a Node, a Pod or a
                              PodDisruptionBudget.
                            properties: &reference
                              kind:
                                type: string
                                description: The kind of the object.
                              namespace:
                                type: string
                                description: >-
                                  The namespace of the object. It is absent if the object is
                                  cluster-scoped.
                              name:
                                type: string
                                description: The name of the object.
                          message:
                            type: string
                            description: The cause of the wait, for a person to read.
                          until:
                            type: string
                            format: date-time
                            description: >-
                              The time at which the wait ends by itself, or times out. It is absent
                              if there is no such time.
                          stuck:
                            type: boolean
                            description: This is true if the wait needs a person to act.
                    cordonedAt:
                      type: string
                      format: date-time
                      description: >-
                        The time at which the node was cordoned, which is when its time out of
                        service began.
                    drainedAt:
                      type: string
                      format: date-time
                      description: >-
                        The time at which the node was fully drained. That means that every pod that
                        should leave had gone, and that the volumes of those pods were detached.
                    returnedAt:
                      type: string
                      format: date-time
                      description: The time at which the node was schedulable again.
                    closedAt:
                      type: string
                      format: date-time
                      description: >-
                        The time at which the outage closed. An outage closes when it has ended, no
                        longer keeps the node cordoned, and cannot be tried again. From then on, the
                        Drainage is only a record. The field is absent while the outage is open.
                    claimable:
                      type: boolean
                      description: >-
                        This is true if a command may start on the node now. `kubectl drainage roll
                        --exec` then claims the node, and runs its command when the sidecar has
                        granted the claim.
                    command:
                      type: object
                      description: >-
                        The command that `kubectl drainage roll --exec` was allowed to run for this
                        node, and its result.
                      properties:
                        id:
                          type: string
                          description: >-
                            The ID of the claim that the sidecar granted. It comes from the
                            annotation node.cce.io/exec-claim.
                        user:
                          type: string
                          description: The user who runs the command.
                        host:
                          type: string
                          description: >-
                            The name of the machine on which the command runs. That is the user's
                            machine, and not the node.
                        startedAt:
                          type: string
                          format: date-time
                          description: The time at which the sidecar allowed the command to start.
                        endedAt:
                          type: string
                          format: date-time
                          description: >-
                            The time at which the sidecar received the result of the command.
                        exitCode:
                          type: integer
                          description: >-
                            The exit code of the command. It is absent until the command has
                            reported its result.
                        failed:
                          type: boolean
                          description: >-
                            This is true if the command exited with an error. If a reboot is
                            awaited, the exit code 255 is not an error, because ssh exits with it
                            when the node goes down.
                        rerun:
                          type: boolean
                          description: >-
                            This is true if someone has asked, with --rerun, to run the command
                            again.
                    reboot:
                      type: object
                      description: >-
                        The sidecar's request to drainage-agent to reboot the node. It is set only
                        if spec.then is Reboot.
                      properties:
                        bootID:
                          type: string
                          description: >-
                            The boot ID that the node had before the reboot. The agent acts only
                            while the node still has this boot ID, so one request cannot cause two
                            reboots.
                        askedAt:
                          type: string
                          format: date-time
                          description: The time at which the sidecar asked for the reboot.
                        notAfter:
                          type: string
                          format: date-time
                          description: >-
                            The time at which the request expires. That is 5 minutes after askedAt,
                            or sooner if the maintenance window closes or the sidecar withdraws the
                            request.
                    tasks:
                      type: array
                      maxItems: 3
                      description: >-
                        The latest attempt of each task in spec.tasks. There is at most one entry
                        for each of the three steps.
                      items:
                        type: object
                        required: [step, name, attempt, pod, phase, askedAt]
                        properties:
                          step:
                            type: string
                            description: >-
                              The field of spec.tasks that names this task, which is before, run or
                              after.
                          name:
                            type: string
                            description: The name of the task's PodTemplate.
                          attempt:
                            type: integer
                            description: The number of this attempt. The first attempt is 1.
                          pod:
                            type: string
                            description: >-
                              The name of the task's pod, in the namespace drainage-tasks. Use it to
                              read the task's log.
                          podUID:
                            type: string
                            description: >-
                              The UID of the task's pod. The sidecar binds only the pod with this
                              UID to the node, so one attempt cannot run twice.
                          image:
                            type: string
                            description: The image of the pod's first container.
                          phase:
                            type: string
                            description: >-
                              The state of this attempt.

                              - Pending: The task may start, but none of its containers has started
                              yet.

                              - Running: The task is running.

                              - Succeeded: The task ended successfully.

                              - CutOff: The reboot that was awaited ended the task. This counts as a
                              success.

                              - Failed: The task ended with an error, or could not start.

                              - Lost: Someone deleted the pod, so the task has no result.

                              - Withdrawn: The sidecar took back its permission to start, for
                              example because the maintenance window closed.
                          askedAt:
                            type: string
                            format: date-time
                            description: >-
                              The time at which the sidecar allowed this attempt to start.
                          startedAt:
                            type: string
                            format: date-time
                            description: The time at which the pod's first container started.
                          endedAt:
                            type: string
                            format: date-time
                            description: The time at which this attempt ended.
                          exitCode:
                            type: integer
                            description: >-
                              The exit code of the task. If the pod has several containers, it is
                              that of the first one that failed. It is absent until a container has
                              ended.
                          message:
                            type: string
                            description: >-
                              The pod's termination message, or the reason why the pod could not
                              run. It is one line of up to 1,000 characters.
                          rerun:
                            type: boolean
                            description: >-
                              This is true if someone has asked, with --rerun, to run the task
                              again.
                    versions:
                      type: object
                      description: >-
                        The versions of the node's software before and after the outage. It is set
                        only if spec.then is set.
                      properties:
                        before:
                          type: object
                          description: The versions that the node reported when the drain started.
                          properties: &versions
                            kernel:
                              type: string
                              description: >-
                                The version of the kernel, from the Node's
                                status.nodeInfo.kernelVersion.
                            os:
                              type: string
                              description: >-
                                The name and version of the operating system, from the Node's
                                status.nodeInfo.osImage.
                            kubelet:
                              type: string
                              description: >-
                                The version of the kubelet, from the Node's
                                status.nodeInfo.kubeletVersion.
                        after:
                          type: object
                          description: >-
                            The versions that the node, or its replacement, reported when it was
                            Ready again.
                          properties: *versions
                    replacedBy:
                      type: string
                      description: >-
                        The name of the new node that has replaced this one, if this node was
                        deleted during the outage.
                    blockedBy:
                      type: object
                      description: >-
                        The Pod, PodDisruptionBudget or task's PodTemplate because of which the node
                        was put off until later.
                      properties: *reference
                    again:
                      type: boolean
                      description: >-
                        This is true if the Maintenance or MaintenancePolicy that created this
                        Drainage will try the node again, with a new Drainage.
                    checkpoint:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: >-
                        This field is internal, and may change in any release. It holds what the
                        sidecar needs to go on with the outage after a restart, such as the state of
                        the node before the drain. It is removed when the outage closes.
                checkpoint:
                  type: object
                  description: >-
                    This field and its children are internal, and may change in any release. They
                    hold what the sidecar needs to go on with the drain after a restart, and are
                    removed when the drain ends. A pod is identified here by the last 12 characters
                    of its UID.
                  properties:
                    order:
                      type: integer
                      description: >-
                        A number that orders the Drainages that were created in the same second.
                    foundCordoned:
                      type: boolean
                      description: >-
                        This is true if the node was already cordoned when the drain started.
                    foundOwner:
                      type: string
                      description: >-
                        The UID of the earlier Drainage that had cordoned the node, if there was
                        one.
                    checked:
                      type: boolean
                      description: >-
                        This is true once the pods have been listed after the cordon, and none of
                        them made the drain fail.
                    pods:
                      type: string
                      description: The pods that count as remaining.
                    returned:
                      type: string
                      description: >-
                        The remaining pods that are no longer evicted, because their workload has
                        sent new pods to the node too often.
                    landings:
                      type: string
                      description: >-
                        For each workload, the number of pods that it has had on the node during the
                        drain, in total and at one time.
                    expectsReturns:
                      type: boolean
                      description: >-
                        This is true if the replacement of an evicted pod could be placed on this
                        node despite the cordon.
                    due:
                      type: array
                      items: {type: string}
                      description: >-
                        The pods that the sidecar is about to evict. They are stored first, so that
                        a restart loses no entry of status.evicted.
                    evicted:
                      type: string
                      description: The remaining pods that have been evicted, and have not gone yet.
                    foundExcluded:
                      type: boolean
                      description: >-
                        This is true if an earlier Drainage had already taken the node out of
                        external load balancers.
                    excludedAt:
                      type: integer
                      description: >-
                        The time at which the wait for load balancers began, in seconds since the
                        Unix epoch.
                    emptiedAt:
                      type: integer
                      description: >-
                        The time at which the wait for volumes to detach began, in seconds since the
                        Unix epoch.
