# Trains on a table and publishes the result to the registry that the replicas read.
apiVersion: batch/v1
kind: Job
metadata:
  name: gnb-publish
spec:
  # A second try could publish a second version.
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      # Not the replicas' label, or the Service would send requests here.
      labels: {app.kubernetes.io/name: gnb-publish}
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: publish
          image: registry.example.com/gnb-service:1
          args: [train, /data/table.csv, --target, label, --name, my-model, --promote]
          env:
            - {name: GNB_REGISTRY, value: /srv/models}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: registry, mountPath: /srv/models}
            - {name: table, mountPath: /data, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: registry
          persistentVolumeClaim: {claimName: gnb-registry}
        # A ConfigMap holds 1 MiB. For a larger table, mount the volume that has it.
        - name: table
          configMap: {name: gnb-table}
        - name: scratch
          emptyDir: {}
