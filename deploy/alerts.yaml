# Prometheus rules. docs/guides/run-the-server.md#metrics describes the metrics.
groups:
  - name: sweepgate
    rules:
      - alert: SweepgateDown
        expr: absent(sweepgate_queue_depth >= 0)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Every replica is down, or cannot reach the database. Missed deliveries are recovered once one is back.
      - alert: SweepgateQueueIsOld
        expr: max(sweepgate_queue_age_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A delivery has waited for over ten minutes. Look for rate limits and failed updates in the log.
      - alert: SweepgateWorkKeepsFailing
        expr: max(sweepgate_failing_pulls) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Work on a pull request keeps failing. The overview page says why.
      - alert: SweepgateRefusesDeliveries
        expr: sum(increase(sweepgate_deliveries_total{code=~"401|5.."}[10m])) > 10
        labels: { severity: warning }
        annotations:
          summary: Deliveries are refused. Check the webhook secret (401) or the database (503).
      - alert: SweepgateCannotCatchUp
        expr: sum(increase(sweepgate_catch_up_failures_total[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Missed events are not being recovered. The log says why; `sweepgate doctor` checks the credentials.
      - alert: SweepgateQuotaIsLow
        expr: max by (installation) (sweepgate_github_quota_remaining) < 250
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Installation {{ $labels.installation }} has nearly used up its hourly calls to GitHub.
