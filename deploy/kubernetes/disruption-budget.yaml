apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sweepgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: sweepgate }
