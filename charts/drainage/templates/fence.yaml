{{- if and .Values.fence.enabled (include "drainage.hasPolicies" .) }}
{{ include "drainage.file" (list $ "manifests/fence/policy.yaml") }}
{{- end }}
