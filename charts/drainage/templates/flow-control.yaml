{{- if and .Values.flowControl.enabled (semverCompare ">=1.29.0-0" .Capabilities.KubeVersion.Version) }}
{{ include "drainage.file" (list $ "manifests/flow-control/schemas.yaml") }}
{{- end }}
