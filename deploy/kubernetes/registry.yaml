apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gnb-registry
  labels: {app.kubernetes.io/name: gnb}
spec:
  # Pods on many nodes read it while a Job writes: name a storageClassName that allows that.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
