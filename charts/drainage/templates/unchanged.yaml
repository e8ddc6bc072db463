{{- /* What no value changes. */}}
{{- $paths := list "manifests/base/priority-class.yaml" "manifests/base/budget.yaml" "manifests/base/service.yaml" }}
{{- range (include "drainage.file" (list $ "rbac/kustomization.yaml") | fromYaml).resources }}
{{- $paths = append $paths (printf "rbac/%s" .) }}
{{- end }}
{{- range $paths }}
---
{{ include "drainage.file" (list $ .) }}
{{- end }}
