apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gnb
  labels: {app.kubernetes.io/name: gnb}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gnb}
