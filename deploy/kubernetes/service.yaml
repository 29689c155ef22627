apiVersion: v1
kind: Service
metadata:
  name: sweepgate
spec:
  ports:
    - { name: http, port: 80, targetPort: http }
