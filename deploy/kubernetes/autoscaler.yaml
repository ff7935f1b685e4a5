apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gnb
  labels: {app.kubernetes.io/name: gnb}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gnb}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
