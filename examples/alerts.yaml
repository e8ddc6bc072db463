# Prometheus rules. Scrape ports 8080 and 8081 of the pods in drainage-system.
groups:
  - name: drainage
    rules:
      - alert: DrainageHasNoLeader
        expr: (sum(drainage_leader) or vector(0)) < 1
        for: 2m
        annotations:
          summary: No sidecar is acting on Drainages.
      - alert: DrainBlocked
        expr: sum by (reason) (drainage_blocked_pods) > 0
        for: 30m
        annotations:
          summary: "{{ $labels.reason }} has held pods for 30 minutes. See kubectl drainage status."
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
