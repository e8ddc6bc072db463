# The templates read the repository's own manifests through the links in shipped/, so no object is
# written twice. `helm package` copies what the links point to.
apiVersion: v2
name: drainage
description: A node drain as a Kubernetes resource
type: application
version: 1.0.0
appVersion: 1.0.0
kubeVersion: ">=1.21.0-0"
