{{- $deployment := include "drainage.file" (list $ "manifests/base/deployment.yaml") | fromYaml }}
{{- $pod := $deployment.spec.template.spec }}

{{- range $key := list "imagePullSecrets" "tolerations" "nodeSelector" }}
  {{- $_ := unset $pod $key }}
  {{- with get $.Values $key }}{{ $_ := set $pod $key . }}{{ end }}
{{- end }}

{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- with .Values.image.digest }}{{ $image = printf "%s@%s" $.Values.image.repository . }}{{ end }}

{{- $mount := (include "drainage.file" (list $ "certs/own-secret/mount.yaml") | fromYaml).spec.template.spec }}
{{- range $container := $pod.containers }}
  {{- $values := get $.Values $container.name }}
  {{- $_ := set $container "image" $image }}
  {{- with $.Values.image.pullPolicy }}{{ $_ := set $container "imagePullPolicy" . }}{{ end }}
  {{- $_ := set $container "resources" ($values.resources | default dict) }}
  {{- if and (eq $container.name "webhook") (ne $.Values.certificates.mode "self-managed") }}
    {{- $_ := merge $container (first $mount.containers) }}
    {{- $_ := set $pod "volumes" $mount.volumes }}
  {{- end }}
  {{- range $flag, $value := $values.flags }}
    {{- /* As JSON, since Helm would print a large number as 3.1536e+07. */}}
    {{- $argument := printf "--%s=%s" $flag (toJson $value | trimAll "\"") }}
    {{- $_ := set $container "args" (append ($container.args | default list) $argument) }}
  {{- end }}
{{- end }}
{{ toYaml $deployment }}
