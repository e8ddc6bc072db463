# A long-lived CA signs the serving certificate, so renewing that leaves the caBundles alone.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: drainage-self-signed
  namespace: drainage-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: drainage-ca
  namespace: drainage-system
spec:
  isCA: true
  commonName: drainage-ca
  secretName: drainage-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: drainage-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: drainage-ca
  namespace: drainage-system
spec:
  ca:
    secretName: drainage-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: drainage-webhook
  namespace: drainage-system
spec:
  dnsNames: [drainage-webhook.drainage-system.svc]
  secretName: drainage-webhook-cert
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {name: drainage-ca}
