apiVersion: batch/v1
kind: CronJob
metadata:
  name: gnb-expire-logs
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: expire
              image: gnb-service
              command: [find, /srv/logs, -type, f, -mtime, "+90", -delete]
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: logs, mountPath: /srv/logs}
          volumes:
            - name: logs
              persistentVolumeClaim: {claimName: gnb-logs}
