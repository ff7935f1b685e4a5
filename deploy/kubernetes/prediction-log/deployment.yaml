apiVersion: apps/v1
kind: Deployment
metadata:
  name: gnb
spec:
  template:
    spec:
      containers:
        - name: gnb
          env:
            - {name: GNB_PREDICTION_LOG, value: /srv/logs}
          # Rows wait in memory while the disk is slow.
          resources:
            limits: {memory: 1536Mi}
          volumeMounts:
            - {name: logs, mountPath: /srv/logs}
      volumes:
        - name: logs
          persistentVolumeClaim: {claimName: gnb-logs}
