apiVersion: apps/v1
kind: Deployment
metadata:
  name: gnb
  labels: {app.kubernetes.io/name: gnb}
spec:
  # No `replicas`: the autoscaler owns that number, and each apply would reset it.
  selector:
    matchLabels: {app.kubernetes.io/name: gnb}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gnb}
    spec:
      # A Service named gnb would set GNB_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # GNB_DRAIN_SECONDS, then up to 25 s for the requests in flight.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gnb}
      containers:
        - name: gnb
          image: gnb-service
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: GNB_REGISTRY, value: /srv/models}
            - {name: GNB_STATE_DIR, value: /tmp/counts}
            # Each worker needs one core and 1 GiB below.
            - {name: GNB_WORKERS, value: "1"}
            # Requests still arrive until every proxy has heard that the pod is going.
            - {name: GNB_DRAIN_SECONDS, value: "10"}
            - name: GNB_API_KEYS
              valueFrom:
                secretKeyRef: {name: gnb, key: api-keys}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: registry, mountPath: /srv/models, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: registry
          persistentVolumeClaim: {claimName: gnb-registry, readOnly: true}
        # The workers' counts.
        - name: scratch
          emptyDir: {sizeLimit: 256Mi}
