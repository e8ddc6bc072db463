{{- /* What no value changes. */}}
{{- $paths := list "manifests/priority-class.yaml" "manifests/budget.yaml" "manifests/service.yaml" }}
{{- range (include "drainage.file" (list $ "rbac/kustomization.yaml") | fromYaml).resources }}
{{- $paths = append $paths (printf "rbac/%s" .) }}
{{- end }}
{{- range $paths }}
---
{{ include "drainage.file" (list $ .) }}
{{- end }}
