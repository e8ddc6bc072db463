{{- if .Values.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: drainage
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: drainage
  podMetricsEndpoints:
    - port: webhook-probes
    - port: sidecar-probes
{{- end }}

{{- if .Values.prometheusRule.enabled }}
{{- $repository := "" }}
{{- with .Values.prometheusRule.repositoryURL }}{{ $repository = printf "%s/" (trimSuffix "/" .) }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: drainage
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.prometheusRule.labels }}
spec:
  {{- include "drainage.file" (list $ "alerts.yaml") | replace "runbook_url: " (printf "runbook_url: %s" $repository) | fromYaml | toYaml | nindent 2 }}
{{- end }}
