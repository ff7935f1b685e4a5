apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gnb-logs
  labels: {app.kubernetes.io/name: gnb}
spec:
  # Every replica writes its own files here. User 10001 must be able to write to the volume.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
