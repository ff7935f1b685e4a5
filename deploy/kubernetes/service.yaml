apiVersion: v1
kind: Service
metadata:
  name: gnb
  labels: {app.kubernetes.io/name: gnb}
spec:
  selector: {app.kubernetes.io/name: gnb}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# This name resolves to every pod, ready or not, which is how Prometheus finds them.
apiVersion: v1
kind: Service
metadata:
  name: gnb-pods
  labels: {app.kubernetes.io/name: gnb}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: gnb}
  ports:
    - {name: http, port: 8000, targetPort: http}
