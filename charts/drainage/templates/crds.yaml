{{- /* Helm would never upgrade a CRD in crds/. Deleting one erases the records, so each is kept. */}}
{{- range $path, $_ := .Files.Glob "shipped/manifests/base/*crd.yaml" }}
{{- $file := $.Files.Get $path | fromYaml }}
{{- range $crd := $file.items | default (list $file) }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
