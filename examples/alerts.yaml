# Prometheus rules. Scrape ports 8080 and 8081 of the pods in drainage-system.
groups:
  - name: drainage
    rules:
      - alert: DrainageHasNoLeader
        expr: (sum(drainage_leader) or vector(0)) < 1
        for: 2m
        annotations:
          summary: No sidecar is acting on Drainages.
      - alert: DrainageCacheNotSynced
        expr: min by (resource) (drainage_cache_synced) < 1
        for: 5m
        annotations:
          summary: "The sidecar cannot list {{ $labels.resource }}, so drains wait. See its /readyz."
      - alert: DrainBlocked
        # A pod that only waits for its turn, or is left to finish, is nobody's fault.
        expr: >-
          sum by (namespace, reason) (label_replace(
            drainage_namespace_blocked_pods{reason!~"Order|Protected"},
            "namespace", "$1", "pod_namespace", "(.*)")) > 0
        for: 30m
        annotations:
          summary: "{{ $labels.reason }} has held pods of {{ $labels.namespace }} for 30 minutes. See kubectl drainage status."
      - alert: MaintenanceStalled
        # One that someone has paused counts only if a node of it has failed.
        expr: >-
          max by (maintenance) (drainage_maintenance_stalled_seconds{phase!="Paused"}) > 3600
          or
          max by (maintenance) (drainage_maintenance_stalled_seconds{phase="Paused"}) > 600
          and on (maintenance) drainage_maintenance_nodes{state="Failed"} > 0
        annotations:
          summary: "Maintenance {{ $labels.maintenance }} has stalled. kubectl get maintenances says why."
      - alert: DrainFailed
        expr: sum by (outcome) (increase(drainage_drains_total{outcome=~"Abandoned|Timeout"}[15m])) > 0
        annotations:
          summary: "A drain ended as {{ $labels.outcome }}."
      - alert: DrainageAdmissionFailing
        expr: sum(increase(drainage_admissions_total{reason=~"Unavailable|500"}[10m])) > 0
        for: 5m
        annotations:
          summary: The webhook cannot decide, so Drainages are being refused.
      - alert: DrainageCertificateExpiring
        expr: min(drainage_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        annotations:
          summary: The webhook's certificate expires within a week and has not been renewed.
