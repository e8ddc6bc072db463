{{/* The text of a shipped file, moved to the release's namespace. Takes (list $ PATH). */}}
{{- define "drainage.file" -}}
{{- $top := first . -}}
{{- $path := printf "shipped/%s" (last .) -}}
{{- $namespace := $top.Release.Namespace -}}
{{- $top.Files.Get $path
  | required (printf "%s is missing; use a whole clone with its symbolic links, or a packaged chart" $path)
  | replace "namespace: drainage-system" (printf "namespace: %q" $namespace)
  | replace ".drainage-system.svc" (printf ".%s.svc" $namespace) -}}
{{- end }}

{{/* Not empty where the cluster has ValidatingAdmissionPolicy. */}}
{{- define "drainage.hasPolicies" -}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}true{{ end -}}
{{- end }}
