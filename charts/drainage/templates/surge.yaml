{{- if .Values.surge.enabled }}
{{- if not (include "drainage.hasPolicies" .) }}
  {{- fail (printf "Surge needs Kubernetes 1.30 to confine its right to patch pods, and this cluster is %s; upgrade it, or set surge.enabled=false" .Capabilities.KubeVersion.Version) }}
{{- end }}
{{ include "drainage.file" (list $ "manifests/surge/policy.yaml") }}
---
{{ include "drainage.file" (list $ "manifests/surge/grant.yaml") }}
{{- end }}
