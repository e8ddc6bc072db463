{{- /* As in certs/own-secret, the roles are emptied when the webhook does not issue. */}}
{{- range include "drainage.file" (list $ "certs/self-managed/roles.yaml") | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- if and $object.rules (ne $.Values.certificates.mode "self-managed") }}
    {{- $_ := set $object "rules" list }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}

{{- if eq .Values.certificates.mode "cert-manager" }}
---
{{ include "drainage.file" (list $ "certs/cert-manager/certificate.yaml") }}
{{- end }}
