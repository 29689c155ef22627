# Two replicas on a PostgreSQL of yours. Create their secrets from the files of `sweepgate setup`:
#   echo SWEEPGATE_DATABASE=postgres://USER:PASSWORD@HOST/DATABASE >> sweepgate.env
#   # Only for sweeps on Buildkite; the last is optional:
#   echo SWEEPGATE_BUILDKITE_TOKEN=... >> sweepgate.env
#   echo SWEEPGATE_BUILDKITE_PIPELINE=OWNER/NAME=ORG/PIPELINE >> sweepgate.env
#   echo SWEEPGATE_BUILDKITE_WEBHOOK_SECRET=... >> sweepgate.env
#   kubectl create secret generic sweepgate --from-env-file sweepgate.env
#   kubectl create secret generic sweepgate-key --from-file sweepgate.pem
# Then name the image that you built, apply this, and route your public address to the Service.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, disruption-budget.yaml]
labels:
  - pairs: { app.kubernetes.io/name: sweepgate }
    includeSelectors: true
images:
  - name: sweepgate
    newTag: local
