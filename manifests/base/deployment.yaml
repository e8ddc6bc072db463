apiVersion: apps/v1
kind: Deployment
metadata:
  name: drainage
  namespace: drainage-system
  labels:
    app.kubernetes.io/name: drainage
spec:
  # Two, so that one can drain the node that the other runs on.
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: drainage
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drainage
      annotations:
        kubectl.kubernetes.io/default-container: sidecar
    spec:
      serviceAccountName: drainage
      priorityClassName: drainage
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        podAntiAffinity:
          # Preferred, so that a cluster of one node can run both.
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: drainage
      securityContext:
        # No fixed user, which OpenShift would refuse. Elsewhere the image's own, 65532, applies.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      # The figures behind the requests and limits are in docs/performance.md.
      containers:
        - name: webhook
          image: drainage
          command: [drainage-webhook]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: DRAINAGE_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: https, containerPort: 9443}
            - {name: webhook-probes, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: webhook-probes}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: webhook-probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: webhook-probes}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
        - name: sidecar
          image: drainage
          command: [drainage-sidecar]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: DRAINAGE_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - {name: sidecar-probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: sidecar-probes}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: sidecar-probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: sidecar-probes}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 96Mi}
            limits: {cpu: "1", memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
