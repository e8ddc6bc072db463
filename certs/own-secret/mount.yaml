apiVersion: apps/v1
kind: Deployment
metadata:
  name: drainage
  namespace: drainage-system
spec:
  template:
    spec:
      containers:
        - name: webhook
          args: [--tls-dir=/etc/drainage/tls]
          volumeMounts:
            - {name: tls, mountPath: /etc/drainage/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: drainage-webhook-cert
