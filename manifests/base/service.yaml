apiVersion: v1
kind: Service
metadata:
  name: drainage-webhook
  namespace: drainage-system
spec:
  selector:
    app.kubernetes.io/name: drainage
  ports:
    - name: https
      port: 9443
      targetPort: https
