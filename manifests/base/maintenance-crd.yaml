# The CRDs of Maintenance and MaintenancePolicy. They are in one YAML document, so that the second
# can use the fields of the first through YAML anchors. The kind is not a plain List, because
# kubectl 1.21 would then read each item by itself, and lose the anchors.
# The schema of a spec checks little more than types. The webhook checks the values, so that it can
# report every fault at once.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinitionList
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: maintenances.node.cce.io
    annotations:
      # Deleting the CRD erases every Maintenance, and they are part of the record.
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      kustomize.toolkit.fluxcd.io/prune: disabled
  spec:
    group: node.cce.io
    scope: Cluster
    names:
      kind: Maintenance
      listKind: MaintenanceList
      plural: maintenances
      singular: maintenance
    versions:
      - name: v1
        served: true
        storage: true
        subresources:
          status: {}
        additionalPrinterColumns:
          - {name: Phase, type: string, jsonPath: .status.phase}
          - {name: Progress, type: string, jsonPath: .status.progress}
          - {name: Requester, type: string, jsonPath: .metadata.annotations.node\.cce\.io/requested-by}
          - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
          - {name: Message, type: string, jsonPath: .status.message}
        schema:
          openAPIV3Schema:
            type: object
            description: >-
              A Maintenance takes each node of a fixed list out of service once, a few nodes at a
              time. For each node it creates a Drainage, waits for the work on the node, such as a
              reboot, and waits until the node and the evicted workloads are healthy again. Then the
              next node starts.

              To pause a Maintenance, annotate it with node.cce.io/paused=true. To resume it, change
              that annotation to false, or run `kubectl drainage resume`. To cancel it, annotate it
              with node.cce.io/drainage-disable=true. To see what it would do, create it with
              --dry-run=server.
            required: [spec]
            properties:
              apiVersion:
                type: string
                description: The API version, which is always node.cce.io/v1.
              kind:
                type: string
                description: The kind, which is always Maintenance.
              metadata: {type: object}
              spec:
                type: object
                description: >-
                  The spec says which nodes to take out of service, when, and how. Give either
                  nodeSelector or nodeNames. You can change every field while the Maintenance runs,
                  except nodeSelector, nodeNames, topologyKey and then. A change applies to the
                  nodes that have not started yet.
                properties:
                  nodeNames:
                    type: array
                    items: {type: string}
                    description: >-
                      The names of the nodes, up to 1,000. They are taken in this order, except that
                      control-plane nodes go first and that topologyKey groups the nodes. If you
                      give nodeSelector instead, the admission webhook fills in this list. It cannot
                      be changed later.
                  nodeSelector:
                    type: string
                    maxLength: 4096
                    description: >-
                      A label selector for the nodes, written as for `kubectl get nodes -l`, such as
                      pool=web. It is evaluated once, when the Maintenance is created, and the nodes
                      that match are stored in nodeNames. So a node that joins later is not
                      included. It can have up to 4,096 characters, and cannot be changed later.
                  drain: &drain
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: >-
                      The settings for the drain of each node. These fields of a Drainage's spec are
                      allowed here: force, timeout, ignoreDaemonSets, deleteEmptyDirData,
                      deleteScratchData, disposableVolumes, gracePeriodSeconds, reason, strategy,
                      minReadySeconds, onHarm, accept, waitFor, waitSeconds, volumeDetachSeconds and
                      loadBalancerSeconds. To read about one of them, run for example `kubectl
                      explain drainage.spec.strategy`.

                      Six fields have other defaults here than in a Drainage. The admission webhook
                      writes them into the spec:

                      - ignoreDaemonSets: true

                      - deleteScratchData: true

                      - waitFor: [Protected, Jobs]

                      - strategy: Rolling, or Surge if an admin has installed it

                      - minReadySeconds: 30

                      - onHarm: Refuse

                      Each Drainage is created when it is the node's turn, so timeout counts
                      separately for each node. If a MaintenancePolicy's drain times out, the node
                      is uncordoned and tried again later, unless spec.then is StayCordoned.
                  maxUnavailable: &maxUnavailable
                    x-kubernetes-int-or-string: true
                    description: >-
                      The largest number of the selected nodes that may be unavailable at the same
                      time. It is a number from 1, or a percentage such as 25%. A percentage is
                      rounded down, but never to less than 1. A node that is cordoned or not Ready
                      counts too, whoever caused that, unless it has been so since the start and no
                      Drainage keeps it cordoned. Defaults to 1.
                  topologyKey: &topologyKey
                    type: string
                    maxLength: 317
                    description: >-
                      The key of a node label, such as topology.kubernetes.io/zone. The nodes that
                      have one value of this label are finished before the nodes with the next value
                      start. Every selected node must have the label. By default, the nodes are not
                      grouped.
                  window: &window
                    type: object
                    description: >-
                      The maintenance window. No eviction, command, `run` task or reboot begins
                      outside it. When it closes, a node that is still being drained is uncordoned,
                      unless spec.then is StayCordoned, and waits for the next window. Work that has
                      begun goes on, so end the window early enough for one reboot. By default, work
                      may begin at any time.
                    properties:
                      days:
                        type: array
                        maxItems: 14
                        items: {type: string}
                        description: >-
                          The days of the week on which the window opens, such as [Sat, Sun] or
                          [Mon-Fri]. A window that crosses midnight belongs to the day on which it
                          opens. The list can have up to 14 entries. Defaults to every day.
                      start:
                        type: string
                        description: >-
                          The time of day at which the window opens, such as "22:00" or 10pm. Write
                          it in quotes if it has only digits and colons. Both start and end are
                          required, unless the window only lists dates in except.
                      end:
                        type: string
                        description: >-
                          The time of day at which the window closes, such as "05:00" or 5am. If it
                          is earlier than start, the window closes on the next day. If it equals
                          start, the window lasts 24 hours.
                      timeZone:
                        type: string
                        description: >-
                          The IANA name of the time zone for the days, times and dates, such as
                          Europe/Berlin. Defaults to UTC.
                      except:
                        type: array
                        items: {type: string}
                        description: >-
                          The dates on which the window stays closed, for example during a change
                          freeze. Each entry is a date such as 2027-12-24, or a range such as
                          2027-12-20..2028-01-03 that includes both ends. The dates are in the
                          window's time zone. The list can have up to 32 entries, and is empty by
                          default.
                  then: &then
                    type: string
                    description: >-
                      What happens to each node after it is drained. Defaults to AwaitRelease.

                      - AwaitRelease: The node waits until someone uncordons it. If it has a `run`
                      task or a command, it is uncordoned when that has succeeded and the node is
                      healthy.

                      - AwaitReboot: You or your tools reboot the node. It is uncordoned when it has
                      a new boot ID and is healthy.

                      - Reboot: The optional DaemonSet drainage-agent reboots the node. It is
                      uncordoned when it has a new boot ID and is healthy. You need the RBAC verb
                      `reboot` on the nodes.

                      - StayCordoned: The node stays cordoned, and is not expected back. Use this to
                      retire nodes, or to keep faulty nodes out of service.
                  awaitCommand:
                    type: boolean
                    description: >-
                      If true, each drained node waits for a command that someone runs on their own
                      machine, and is done only if that command succeeds. `kubectl drainage roll
                      --exec` sets this field and runs the command, so you seldom set it yourself.
                      It cannot be used together with tasks.run. Defaults to false.
                  tasks: &tasks
                    type: object
                    description: >-
                      Tasks are pods that run on each node before its drain, while it is drained, or
                      after it is back in service. Each value is the name of a PodTemplate in the
                      namespace drainage-tasks, and you need the RBAC verb `use` on that
                      PodTemplate. An admin must have installed the optional manifests for tasks. By
                      default, no task runs.
                    properties:
                      before:
                        type: string
                        description: >-
                          The name of the PodTemplate to run before the node is cordoned. If the pod
                          exits with 0, the drain starts. If it exits with 77, there is nothing to
                          do, and the node is not drained. With any other exit code, the task is
                          tried again later, so it must be safe to run twice.
                      run:
                        type: string
                        description: >-
                          The name of the PodTemplate to run on the fully drained node, for example
                          to install updates. It runs only once. If the pod exits with 0, the step
                          in spec.then follows. With any other exit code, the node fails and stays
                          cordoned, and no more nodes start. With this task, the other nodes start
                          only when all selected control-plane nodes are done.
                      after:
                        type: string
                        description: >-
                          The name of the PodTemplate to run when the node is back in service and
                          the evicted workloads have recovered, for example to check a database. It
                          is tried again until it exits with 0. The node fails if that takes longer
                          than recoverSeconds, which therefore must not be 0.
                  returnSeconds: &returnSeconds
                    type: integer
                    description: >-
                      The number of seconds that the drained node has to be healthy again. After
                      that time, the node fails and stays cordoned. A node is healthy when it is
                      Ready, its static pods and DaemonSet pods are Ready again, and none of its
                      conditions reports a new fault. The time starts when the node is drained, and
                      starts again when a task or a command succeeds. 0 means no limit. Defaults to
                      3600 if a reboot, a `run` task or a command is awaited, and to no limit
                      otherwise.
                  recoverSeconds: &recoverSeconds
                    type: integer
                    description: >-
                      The number of seconds that the evicted workloads have to become as available
                      as they were before the drain. The time starts when the node is back, or when
                      it is drained if spec.then is StayCordoned. If they take longer, the node
                      fails, but it is not cordoned again. With 0, the workloads are not waited for.
                      Defaults to 900.
                  soakSeconds: &soakSeconds
                    type: integer
                    description: >-
                      The number of seconds to wait after the evicted workloads have recovered,
                      before the node counts as done and the next node may start. This gives a bad
                      update time to show its effects. The wait starts again if one of those
                      workloads loses a replica meanwhile. Defaults to 0.
                  onFailure: &onFailure
                    type: string
                    description: >-
                      What happens when a node fails, for example because it could not be drained or
                      did not come back in time. Defaults to Pause.

                      - Pause: No more nodes start until someone runs `kubectl drainage resume`, or
                      skips the failed node.

                      - Continue: The other nodes go on. A node that could not be drained is
                      uncordoned. A failed command or `run` task still causes a pause.
                  skip: &skip
                    type: array
                    items: {type: string}
                    description: >-
                      The names of nodes to leave alone, up to 1,000. They do not count against
                      maxUnavailable. If you add a node that is being drained, it is uncordoned. If
                      you add a node that is already drained, it stays cordoned. The list is empty
                      by default.
                  holdWhile: &holdWhile
                    type: array
                    items: {type: string}
                    description: >-
                      PromQL queries that keep new nodes from starting, such as
                      ALERTS{alertstate="firing", severity="critical"}. No node starts while any
                      query returns a series, even one with the value 0, or while a query cannot be
                      run. A node that has already started goes on. An admin must have given the
                      sidecar the flag --prometheus-url. The list can have up to 16 queries of up to
                      4,096 characters each, and is empty by default.
              status: &status
                type: object
                description: >-
                  The status says how far the nodes have come, and what is being waited for. It is
                  written only by the sidecar, which is the controller in the Deployment drainage. A
                  Maintenance and a MaintenancePolicy have the same status fields, but some are set
                  on only one of the two.
                # With this, a GitOps tool takes the object to be in progress until the sidecar has answered.
                default: {observedGeneration: -1}
                properties:
                  phase:
                    type: string
                    enum: [Running, Paused, Succeeded, Failed, Cancelled]
                    description: >-
                      The overall state. A MaintenancePolicy never ends, so it is always Running or
                      Paused.

                      - Running: Nodes are being worked on, or will be when it is their turn.

                      - Paused: No node starts, because someone asked for a pause or a node has
                      failed.

                      - Succeeded: Every node is Done or Skipped. The condition Ready is False if a
                      node was skipped that is not in spec.skip.

                      - Failed: The Maintenance has ended with a failed node, or was not allowed to
                      run.

                      - Cancelled: Someone cancelled the Maintenance.
                  message:
                    type: string
                    description: >-
                      One line, for a person to read, that says what is happening, what is being
                      waited for, or how the Maintenance ended.
                  progress:
                    type: string
                    description: >-
                      The number of nodes that are Done, out of all nodes, such as 3/10. It is set
                      only on a Maintenance.
                  counts:
                    type: object
                    description: >-
                      The numbers of nodes that `kubectl get` shows. It is set only on a
                      MaintenancePolicy.
                    properties:
                      matching:
                        type: integer
                        description: The number of nodes that spec.nodeSelector matches.
                      signalling:
                        type: integer
                        description: >-
                          The number of matching nodes that have one of the signals in spec.when.
                      out:
                        type: integer
                        description: >-
                          The number of nodes that the policy is working on, or has left cordoned.
                      failed:
                        type: integer
                        description: The number of nodes in the state Failed.
                  waitingFor:
                    type: array
                    maxItems: 20
                    description: >-
                      What is being waited for now. Entries that need a person come first. The list
                      has at most 20 entries.
                    items: &wait
                      type: object
                      required: [reason, object, message]
                      properties:
                        reason:
                          type: string
                          description: >-
                            The kind of wait, as one word for programs to read, such as Window,
                            Limit, NotSafe or DisruptionBudget. The manual's page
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
                            The time at which the wait ends by itself, or times out. It is absent if
                            there is no such time.
                        stuckAfter:
                          type: string
                          format: date-time
                          description: >-
                            The time at which this wait will be marked as stuck, if it has not ended
                            by then. It is set only on a wait that has no end of its own.
                        stuck:
                          type: boolean
                          description: >-
                            This is true if the wait needs a person to act. The condition Stalled is
                            then True. Work still goes on by itself if the cause goes away.
                        node:
                          type: string
                          description: >-
                            The name of the node that has to wait. It is absent if the wait is not
                            about one node.
                  blocked:
                    type: object
                    description: >-
                      The nodes that cannot be drained with the present spec, and the settings that
                      would allow it. It is absent if there are no such nodes.
                    properties:
                      nodeCount:
                        type: integer
                        description: The number of nodes that cannot be drained.
                      nodes:
                        type: array
                        items: {type: string}
                        description: The names of those nodes. The list has at most 50 entries.
                      message:
                        type: string
                        description: >-
                          A summary for a person to read, which names the workloads in the way and
                          says what you can do.
                      workloads:
                        type: array
                        description: >-
                          The workloads, pods and PodDisruptionBudgets that keep those nodes from
                          being drained. The list has at most 50 entries.
                        items:
                          type: object
                          properties: *reference
                      remedies:
                        type: array
                        description: >-
                          The settings of spec.drain that, all together, would remove every cause
                          that a setting can remove. They may allow downtime or loss of data, so
                          read them before you use them.
                        items:
                          type: object
                          properties:
                            field:
                              type: string
                              description: >-
                                The name of a field of spec.drain, such as disposableVolumes.
                            value:
                              x-kubernetes-preserve-unknown-fields: true
                              description: The value to give that field.
                      unresolved:
                        type: array
                        items: {type: string}
                        description: >-
                          The causes that no setting can remove, such as DisruptionBudget. For
                          these, the workload or the cluster has to change.
                  conditions:
                    type: array
                    description: >-
                      The conditions Ready, Reconciling and Stalled, which GitOps tools and `kubectl
                      wait` can read.
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [type]
                    items:
                      type: object
                      required: [type, status]
                      properties:
                        type:
                          type: string
                          description: >-
                            The name of the condition.

                            - Ready: On a Maintenance, it is True when every node is Done or is in
                            spec.skip. On a MaintenancePolicy, it is True while nothing needs a
                            person, even during work on a node.

                            - Reconciling: It is True while a Maintenance runs, and is neither
                            paused nor stalled. On a MaintenancePolicy, it is always False.

                            - Stalled: It is True when a wait needs a person, or when a Maintenance
                            has ended and is not Ready.
                        status:
                          type: string
                          description: The status of the condition, which is True or False.
                        reason:
                          type: string
                          description: >-
                            The cause, as one CamelCase word for programs to read. All three
                            conditions have the same reason. It is the phase, the reason of a stuck
                            entry of waitingFor, or one of these:

                            - Idle: The policy is not working on any node.

                            - NodesBlocked: Nodes that have one of the policy's signals cannot be
                            drained (see status.blocked).

                            - NodesMissed: The Maintenance has ended, but skipped a node that is not
                            in spec.skip.

                            - Overlap: The Maintenance did not run, because another one has some of
                            the same nodes.

                            - Restored: The Maintenance was restored from a backup, so it is only a
                            record.
                        message:
                          type: string
                          description: The details, for a person to read.
                        lastTransitionTime:
                          type: string
                          format: date-time
                          description: The time at which the status of this condition last changed.
                  observedGeneration:
                    type: integer
                    description: >-
                      The metadata.generation of the spec that this status describes. It is -1 until
                      the sidecar has written the first status.
                  startTime:
                    type: string
                    format: date-time
                    description: The time at which the sidecar wrote the first status.
                  completionTime:
                    type: string
                    format: date-time
                    description: >-
                      The time at which the Maintenance ended. It is never set on a
                      MaintenancePolicy.
                  nextWindow:
                    type: string
                    format: date-time
                    description: >-
                      The time at which the maintenance window opens next. It is set while a node
                      waits for the window, unless there is a pause or another node is still being
                      worked on.
                  lastWindow:
                    type: object
                    description: >-
                      A record of the last maintenance window that closed before all nodes were
                      done, with the cause. It is removed once every node that was due by then is
                      done or skipped.
                    properties:
                      closedAt:
                        type: string
                        format: date-time
                        description: The time at which the window closed.
                      reason:
                        type: string
                        description: >-
                          Why nodes were left. It is the first of these that applies.

                          - NotRunning: No sidecar was running while the window was open, or when it
                          closed.

                          - Paused: Someone had asked for a pause, or a node had failed.

                          - Blocked: Some nodes could not be drained. The field workloads names what
                          was in the way.

                          - OutOfTime: A node was being worked on, and nothing needed a person. The
                          window was too short.

                          - Held: There was another cause, which waitingFor names.
                      nodeCount:
                        type: integer
                        description: >-
                          The number of nodes that were due when the window closed, and that still
                          wait or have failed.
                      nodes:
                        type: array
                        items: {type: string}
                        description: The names of those nodes. The list has at most 50 entries.
                      waitingFor:
                        type: array
                        maxItems: 20
                        description: What was being waited for just before the window closed.
                        items: *wait
                      workloads:
                        type: array
                        description: >-
                          The workloads, pods and PodDisruptionBudgets that kept nodes from being
                          drained at that time.
                        items: {type: object, properties: *reference}
                  nodes:
                    type: array
                    description: >-
                      The state of each node, in the order in which the nodes are taken. A
                      Maintenance lists all of its nodes. A MaintenancePolicy lists only the nodes
                      that have a signal, are out of service, have failed, or were done recently.
                    items:
                      type: object
                      required: [name, state]
                      properties:
                        name:
                          type: string
                          description: The name of the node.
                        state:
                          type: string
                          enum: [Waiting, Draining, Drained, Returning, Recovering, Done, Skipped,
                                 Failed]
                          description: >-
                            How far this node has come.

                            - Waiting: It is not the node's turn yet, or the node was put off until
                            later.

                            - Draining: It is the node's turn. Its drain is running, or is about to
                            start.

                            - Drained: The node is fully drained, and the work on it, such as a
                            reboot, has not ended yet.

                            - Returning: The node is down or has been worked on, and is not healthy
                            yet.

                            - Recovering: The node is back. The evicted workloads, the `after` task
                            or soakSeconds are being waited for.

                            - Done: Nothing is left to do.

                            - Skipped: The node is left alone, for example because it is in
                            spec.skip or someone else has cordoned it.

                            - Failed: The node could not be fully drained, the work on it failed, or
                            the node or its workloads were not back in time.
                        zone:
                          type: string
                          description: The node's value of the label that spec.topologyKey names.
                        drainage:
                          type: string
                          description: >-
                            The name of the latest Drainage for this node. That Drainage's status
                            has the details.
                        drainageUID:
                          type: string
                          description: >-
                            The UID of that Drainage. The sidecar uses it to recognise the node's
                            cordon as its own, and removes it when it is no longer needed.
                        message:
                          type: string
                          description: >-
                            What the node waits for, or why it failed or was skipped. This is for a
                            person to read.
                        replacedBy:
                          type: string
                          description: >-
                            The name of the new node that has replaced this one, if this node was
                            deleted while it was out of service.
                        signal:
                          type: string
                          description: >-
                            The entry of spec.when that the node matched, such as "condition
                            RebootRequired=True". It is set only on a MaintenancePolicy.
                        since:
                          type: string
                          format: date-time
                          description: >-
                            The time since which the node has had that signal. It is set only on a
                            MaintenancePolicy.
                        doneAt:
                          type: string
                          format: date-time
                          description: >-
                            The time at which the policy last finished work on this node. The
                            cooldown (spec.cooldownSeconds) counts from this time. It is set only on
                            a MaintenancePolicy.
                        actedOn:
                          type: array
                          items: {type: string}
                          description: >-
                            The label and taint signals that the node still has, and for which it
                            was already taken out of service. They are ignored until they are
                            removed and set again. It is set only on a MaintenancePolicy.
                        retries:
                          type: integer
                          description: >-
                            The number of attempts in a row that failed or were put off. The wait
                            before the next attempt doubles with each of them.
                        retryAt:
                          type: string
                          format: date-time
                          description: >-
                            The earliest time of the next attempt. A resume, or a change of the
                            spec, ends this wait at once.
                        blockedBy:
                          type: object
                          description: >-
                            The object that the last attempt failed on, such as a Pod, a
                            PodDisruptionBudget or a task's PodTemplate. It is set only if a person
                            may have to act.
                          properties: *reference
                        recurrences:
                          type: integer
                          description: >-
                            The number of times in a row that the signal came back within an hour
                            after the node was done. The third time that this happens, the policy
                            leaves the node in service, and waits with the reason Recurring. It is
                            set only on a MaintenancePolicy.
                        checkpoint:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: >-
                            This field is internal. An earlier release stored the progress of the
                            node here. The sidecar still reads it after an upgrade, and then removes
                            it.
                  checkpoint:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: >-
                      This field is internal, and may change in any release. It holds what the
                      sidecar needs to go on after a restart.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: maintenancepolicies.node.cce.io
    annotations:
      # Deleting the CRD erases every policy.
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      kustomize.toolkit.fluxcd.io/prune: disabled
  spec:
    group: node.cce.io
    scope: Cluster
    names:
      kind: MaintenancePolicy
      listKind: MaintenancePolicyList
      plural: maintenancepolicies
      singular: maintenancepolicy
    versions:
      - name: v1
        served: true
        storage: true
        subresources:
          status: {}
        additionalPrinterColumns:
          - {name: Phase, type: string, jsonPath: .status.phase}
          - {name: Signalling, type: integer, jsonPath: .status.counts.signalling}
          - {name: Out, type: integer, jsonPath: .status.counts.out}
          - {name: Failed, type: integer, jsonPath: .status.counts.failed}
          - {name: Requester, type: string, jsonPath: .metadata.annotations.node\.cce\.io/requested-by}
          - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
          - {name: Message, type: string, jsonPath: .status.message}
        schema:
          openAPIV3Schema:
            type: object
            description: >-
              A MaintenancePolicy watches a pool of nodes, and takes a node out of service whenever
              that node has a signal. A signal is a node condition, a label, a taint or an old
              kubelet version, such as the condition RebootRequired. For each such node the policy
              creates a Drainage, waits for the work on the node, such as a reboot, and waits until
              the node and the evicted workloads are healthy again. A policy never ends, and can be
              kept in Git.

              To pause a policy, annotate it with node.cce.io/paused=true. To resume it, change that
              annotation to false, or run `kubectl drainage resume`. To see which nodes it could not
              drain, apply it with --dry-run=server.
            required: [spec]
            properties:
              apiVersion:
                type: string
                description: The API version, which is always node.cce.io/v1.
              kind:
                type: string
                description: The kind, which is always MaintenancePolicy.
              metadata: {type: object}
              spec:
                type: object
                description: >-
                  The spec says which nodes to watch, which signals to act on, and when and how to
                  take a node out of service. The fields nodeSelector and when are required. You can
                  change every field at any time. The policy acts with the RBAC permissions of the
                  user who last changed the spec.
                properties:
                  when:
                    type: array
                    description: >-
                      The signals to act on, such as [{condition: RebootRequired}]. A node is taken
                      out of service when it has any one of them. Each entry has exactly one of the
                      fields condition, label, taint and kubeletBelow. The list must have from 1 to
                      16 entries.
                    items:
                      type: object
                      properties:
                        condition:
                          type: string
                          description: >-
                            The type of a node condition, such as RebootRequired or KernelDeadlock.
                            The node has the signal while this condition has the value in the field
                            status. If the node still has the signal 30 seconds after it is back and
                            healthy, it fails and stays cordoned.
                        status:
                          type: string
                          description: >-
                            The status that the condition must have: "True", "False" or "Unknown",
                            in quotes. Use "False" for a condition such as KernelReady, which is
                            False when there is a fault. It can be used only together with
                            condition. Defaults to "True".
                        label:
                          type: string
                          description: >-
                            A label selector, such as repair=wanted. The node has the signal while
                            its labels match. The policy acts on it once, and acts again only after
                            the label has been removed and set again.
                        taint:
                          type: string
                          description: >-
                            The key of a taint. The node has the signal while it has a taint with
                            this key. The policy acts on it once, and acts again only after the
                            taint has been removed and set again.
                        kubeletBelow:
                          type: string
                          description: >-
                            A Kubernetes version, such as v1.34.3. The node has the signal while its
                            kubelet is older than this version. Use it with a `run` task that
                            upgrades the kubelet. If the kubelet is still older 30 seconds after the
                            node is back and healthy, the node fails and stays cordoned.
                  forSeconds:
                    type: integer
                    description: >-
                      The number of seconds that a signal must last, without a break, before the
                      node is taken out of service. Defaults to 300.
                  maxMatching:
                    x-kubernetes-int-or-string: true
                    description: >-
                      If more nodes than this have a signal at the same time, the policy starts none
                      of them, because the cause is then probably not in the nodes. It is a number
                      from 1, or a percentage of the selected nodes, which is rounded up. The
                      signals RebootRequired and kubeletBelow are not counted, because an update
                      raises them on every node. Defaults to 25%.
                  cooldownSeconds:
                    type: integer
                    description: >-
                      The number of seconds for which the policy leaves a node alone after it is
                      done, even if the node has a signal again. Defaults to 86400, which is one
                      day.
                  overdueSeconds:
                    type: integer
                    description: >-
                      If a node has had a signal for longer than this many seconds, the policy
                      reports that it needs a person: it gets the condition Stalled, and a wait with
                      the reason Overdue. This also applies to a node in spec.skip. The dates in
                      window.except are not counted. 0 means no limit. Defaults to 1209600, which is
                      14 days.
                  nodeSelector:
                    type: string
                    maxLength: 4096
                    description: >-
                      A label selector for the nodes to watch, written as for `kubectl get nodes
                      -l`, such as pool=web. Nodes that join later are watched too. It is required,
                      and can have up to 4,096 characters.
                  drain: *drain
                  maxUnavailable: *maxUnavailable
                  topologyKey: *topologyKey
                  window: *window
                  then: *then
                  awaitCommand:
                    type: boolean
                    description: >-
                      Do not set this field. A MaintenancePolicy with the value true is refused,
                      because nobody can attach a command to a policy. Use tasks.run to do work on
                      each node.
                  tasks: *tasks
                  returnSeconds: *returnSeconds
                  recoverSeconds: *recoverSeconds
                  soakSeconds: *soakSeconds
                  onFailure: *onFailure
                  skip: *skip
                  holdWhile: *holdWhile
              status: *status
