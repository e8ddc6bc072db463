apiVersion: apiextensions.k8s.io/v1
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
            A Maintenance drains a pool of nodes a few at a time, through ordinary Drainages.
            Annotate it with node.cce.io/paused=true to pause, node.cce.io/paused=false to resume,
            and node.cce.io/drainage-disable=true to cancel.
          required: [spec]
          properties:
            apiVersion: {type: string, description: Always node.cce.io/v1.}
            kind: {type: string, description: Always Maintenance.}
            metadata: {type: object}
            spec:
              # The schema holds types alone. The webhook judges the values, and gives every fault
              # at once with its remedy.
              type: object
              description: Which nodes, and how. It cannot change after creation.
              properties:
                nodeSelector:
                  type: string
                  maxLength: 4096
                  description: >-
                    A label selector as `kubectl -l` takes it. The webhook fixes the nodes that
                    match into nodeNames, so one that joins later is left alone.
                nodeNames:
                  type: array
                  items: {type: string}
                  description: The nodes, in the order in which they are drained. At most 1,000.
                drain:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: >-
                    The spec of each Drainage, without nodeName and podSelector. See
                    `kubectl explain drainage.spec`.
                maxUnavailable:
                  x-kubernetes-int-or-string: true
                  description: >-
                    How many of the nodes may be cordoned or not Ready at once, whoever did it, but
                    for those that were so at the start. A number, or a percentage that is rounded
                    down to no less than 1. By default 1.
                topologyKey:
                  type: string
                  maxLength: 317
                  description: A node label. The nodes of one value are finished before the next.
                window:
                  type: object
                  description: No drain starts outside it. By default, there is none.
                  properties:
                    days:
                      type: array
                      maxItems: 14
                      items: {type: string}
                      description: The days on which it opens, such as Sat. By default, every day.
                    start: {type: string, description: "When it opens, as HH:MM."}
                    end: {type: string, description: "When it closes, as HH:MM. It may cross midnight."}
                    timeZone: {type: string, description: "Such as Europe/Berlin. By default, UTC."}
                then:
                  type: string
                  description: >-
                    When a drained node is done. AwaitRelease, the default: when someone uncordons
                    it. AwaitReboot: when it is Ready with a new boot ID, and the sidecar then
                    uncordons it. StayCordoned: at once, for a pool that is retired.
                recoverSeconds:
                  type: integer
                  description: >-
                    How long the workloads that a node displaced get to be as available as before.
                    900 by default. 0 does not wait for them.
                soakSeconds:
                  type: integer
                  description: A further wait after that, before the node's place is free.
                onFailure:
                  type: string
                  description: >-
                    Pause, the default: start no more until it is resumed. Continue: give the node
                    back and go on, and end as Failed.
            status:
              type: object
              description: How far it has come. Only the sidecar writes it.
              properties:
                phase:
                  type: string
                  enum: [Running, Paused, Succeeded, Failed, Cancelled]
                  description: Succeeded means that each node is Done or Skipped.
                message: {type: string, description: "What it waits for, or how it ended."}
                progress: {type: string, description: "Nodes that are Done, out of those not Skipped."}
                nextWindow:
                  type: string
                  format: date-time
                  description: When the window opens, while it waits for that alone.
                nodes:
                  type: array
                  description: The nodes, in the order in which they are drained.
                  items:
                    type: object
                    required: [name, state]
                    properties:
                      name: {type: string, description: The node's name.}
                      state:
                        type: string
                        enum: [Waiting, Draining, Drained, Recovering, Done, Skipped, Failed]
                        description: How far this node has come.
                      zone: {type: string, description: Its value of the topologyKey.}
                      drainage: {type: string, description: The name of its latest Drainage.}
                      message: {type: string, description: "What it waits for, or why it is so."}
                      checkpoint:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: "Internal: what the sidecar needs to go on with this node."
                checkpoint:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: "Internal: what the sidecar needs to go on after a restart."
