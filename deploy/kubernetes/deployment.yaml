apiVersion: apps/v1
kind: Deployment
metadata:
  name: sweepgate
spec:
  replicas: 2
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service would set SWEEPGATE_* variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sweepgate
          image: sweepgate
          args: [serve, "--metrics-listen=:9090", --private-key-file=/key/sweepgate.pem]
          envFrom:
            - secretRef: { name: sweepgate }
          env:
            - { name: GOMEMLIMIT, value: 1600MiB }
            # Two replicas share the limits of 60 comments and 50 Buildkite calls a minute.
            - { name: SWEEPGATE_COMMENTS_PER_MINUTE, value: "30" }
            - { name: SWEEPGATE_BUILDKITE_CALLS_PER_MINUTE, value: "25" }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # Lets the Service drop the pod before it stops listening. Needs Kubernetes 1.30.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: "2", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: key, mountPath: /key, readOnly: true }
      volumes:
        - name: key
          secret: { secretName: sweepgate-key, defaultMode: 0440 }
