# Sample settings. Copy them to .github/sweepgate.yaml on the default branch.
# Every setting is optional; docs/reference/settings.md describes them all.

rules:
  changelog-missing: error # off, notice, warning or error

# pending-checks: false # if a merge script waits for every check

sweep:
  workflow: sweep.yml # dispatched when someone with write access applies a sweep label
  # Or follow the sweeps that your own workflows start (docs/guides/adopt-in-inferencex.md):
  # dispatch: none
  # follow: [own-sweep.yml, { workflow: fork-sweep.yml, run-name: "PR #{pr} @ {sha}" }]
  # cancel-redundant: true
  # reusable: { workflow: sweep.yml, event: workflow_dispatch } # if a merge workflow reuses the runs
  max-jobs: 200
  reruns: 1 # how often sweepgate reruns infrastructure failures by itself
  failures:
    infrastructure:
      - 'NCCL .*remote process exited'
  links:
    Results: https://results.example.com/?run={run_id}

results:
  enabled: true

guidance:
  English: Run `sweepgate check` before you push, and ask a code owner for a review once the sweep is green.
  中文: 推送前请先运行 `sweepgate check`；测试全部通过后，再请代码所有者审核。
