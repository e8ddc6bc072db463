{{- /* Stops an uninstall that would leave a node out of service. `--no-hooks` goes past it. */}}
{{- $pod := (include "drainage.file" (list $ "manifests/base/deployment.yaml") | fromYaml).spec.template.spec }}
{{- include "drainage.pod" (list $ $pod .Values) }}
{{- $container := pick (last $pod.containers) "image" "imagePullPolicy" "resources" "securityContext" }}
{{- $_ := merge $container (dict "name" "check" "command" (list "drainage-pre-delete") "terminationMessagePolicy" "FallbackToLogsOnError") }}
{{- /* Every node that it may run on could be cordoned. */}}
{{- $tolerations := append ($pod.tolerations | default list) (dict "key" "node.kubernetes.io/unschedulable" "operator" "Exists") }}
apiVersion: v1
kind: Pod
metadata:
  # Helm's error has only this name, so it says what is wrong.
  name: drainage-refuses-while-an-outage-is-open
  namespace: {{ quote .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  {{- $own := dict "containers" (list $container) "restartPolicy" "Never" "tolerations" $tolerations }}
  {{- merge $own (omit $pod "affinity" "containers" "tolerations") | toYaml | nindent 2 }}
