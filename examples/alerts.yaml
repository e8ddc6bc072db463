# These are alerting rules for Prometheus. They need the metrics from ports 8080 and 8081 of the pods
# in drainage-system. Each runbook_url is a path in this repository, so put the URL of your copy of
# the repository in front of it.
groups:
  - name: drainage
    rules:
      - alert: DrainageHasNoLeader
        expr: (sum(drainage_leader) or vector(0)) < 1
        for: 2m
        annotations:
          summary: No sidecar is acting on Drainages.
          runbook_url: docs/guides/stuck.md#drainagehasnoleader
      - alert: DrainageCacheNotSynced
        expr: min by (resource) (drainage_cache_synced) < 1
        for: 5m
        annotations:
          summary: "The sidecar cannot list {{ $labels.resource }}, so drains wait. See its /readyz."
          runbook_url: docs/guides/stuck.md#drainagecachenotsynced
      - alert: DrainBlocked
        # Pods that wait for their drain-order, or are left to finish, are expected to stay a while.
        expr: >-
          sum by (namespace, reason) (label_replace(
            drainage_namespace_blocked_pods{reason!~"Order|Protected"},
            "namespace", "$1", "pod_namespace", "(.*)")) > 0
        for: 30m
        annotations:
          summary: "{{ $labels.reason }} has held pods of {{ $labels.namespace }} for 30 minutes. See kubectl drainage status."
          runbook_url: docs/guides/stuck.md#drainblocked
      - alert: DrainageNeedsAPerson
        # This fires for each entry of waitingFor that is marked as stuck, on any of the three kinds.
        # The reason Overdue is left out, because the next alert covers it.
        expr: max by (kind, name, reason) (drainage_stuck{reason!="Overdue"}) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} is stuck: {{ $labels.reason }}. See kubectl drainage status."
          runbook_url: docs/guides/stuck.md#drainageneedsaperson
      - alert: DrainageNodeOverdue
        # The policy's overdueSeconds says when a node is overdue, and dates in window.except do not
        # count. There is one alert for each policy, which names the node with the oldest signal.
        expr: >-
          bottomk by (policy) (1, min by (policy, node) (drainage_node_signal_timestamp_seconds))
          and on (policy) label_replace(
            drainage_stuck{kind="MaintenancePolicy",reason="Overdue"}, "policy", "$1", "name", "(.*)")
        for: 5m
        annotations:
          summary: "Node {{ $labels.node }} has signalled since {{ $value | humanizeTimestamp }}, and others may be overdue too. See kubectl drainage status policy/{{ $labels.policy }}."
          runbook_url: docs/guides/stuck.md#drainagenodeoverdue
      - alert: DrainageNoticesFailing
        expr: >-
          sum(increase(drainage_notices_total{outcome="GivenUp"}[1h])) > 0
          or max(drainage_notify_file_faults) > 0
        annotations:
          summary: Notices do not reach a receiver. The sidecar's log names its line in the notify file.
          runbook_url: docs/guides/stuck.md#drainagenoticesfailing
      - alert: MaintenanceStalled
        # This covers waits that turn stuck late or never, such as for a Job or for an uncordon.
        expr: >-
          max by (maintenance) (drainage_maintenance_stalled_seconds{phase!="Paused"}) > 3600
          unless on (maintenance)
          label_replace(drainage_stuck{kind="Maintenance"}, "maintenance", "$1", "name", "(.*)")
        annotations:
          summary: "Maintenance {{ $labels.maintenance }} has not moved for an hour. kubectl get maintenances says why."
          runbook_url: docs/guides/stuck.md#maintenancestalled
      - alert: DrainFailed
        expr: sum by (outcome) (increase(drainage_drains_total{outcome=~"Abandoned|Timeout"}[15m])) > 0
        annotations:
          summary: "A drain ended as {{ $labels.outcome }}."
          runbook_url: docs/guides/stuck.md#drainfailed
      - alert: DrainageAdmissionFailing
        expr: sum(increase(drainage_admissions_total{reason=~"Unavailable|500"}[10m])) > 0
        for: 5m
        annotations:
          summary: The webhook cannot decide, so Drainages are being refused.
          runbook_url: docs/guides/stuck.md#drainageadmissionfailing
      - alert: DrainageCertificateExpiring
        expr: min(drainage_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        annotations:
          summary: The webhook's certificate expires within a week and has not been renewed.
          runbook_url: docs/guides/stuck.md#drainagecertificateexpiring
