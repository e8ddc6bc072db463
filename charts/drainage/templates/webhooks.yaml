{{- $mode := .Values.certificates.mode }}
{{- $ca := .Values.certificates.ca }}
{{- if ne (eq $mode "own-secret") (not (empty $ca)) }}
  {{- fail "certificates.mode=own-secret and certificates.ca go together; give both or neither" }}
{{- end }}
{{- if and $ca (or (not (contains "BEGIN CERTIFICATE" $ca)) (contains "PRIVATE KEY" $ca)) }}
  {{- fail "certificates.ca must hold PEM certificates and no key; use --set-file certificates.ca=ca.crt" }}
{{- end }}

{{- /* In the other modes the chart never names the caBundle, so an upgrade leaves it alone. */}}
{{- range include "drainage.file" (list $ "manifests/base/webhooks.yaml") | splitList "\n---\n" }}
  {{- $configuration := fromYaml . }}
  {{- if eq $mode "own-secret" }}
    {{- range $configuration.webhooks }}{{ $_ := set .clientConfig "caBundle" (b64enc $ca) }}{{ end }}
  {{- else if eq $mode "cert-manager" }}
    {{- $source := printf "%s/drainage-webhook" $.Release.Namespace }}
    {{- $_ := set $configuration.metadata "annotations" (dict "cert-manager.io/inject-ca-from" $source) }}
  {{- end }}
---
{{ toYaml $configuration }}
{{- end }}
