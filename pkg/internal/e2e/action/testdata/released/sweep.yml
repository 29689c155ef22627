# A sweep workflow for sweepgate to dispatch. Copy it and sweep-jobs.yml to
# .github/workflows/, write the launch script that sweep-jobs.yml describes, and
# run `sweepgate init`.
name: Sweep
# sweepgate finds the run by the token in test-name.
run-name: Sweep ${{ inputs.test-name }}

on:
  workflow_dispatch:
    inputs:
      ref:
        description: The SHA of the commit to benchmark
        type: string
        required: true
      changelog-base-ref:
        description: The SHA of its merge base
        type: string
        required: true
      test-name:
        description: The run's name
        type: string
        default: by hand
      trim-conc:
        description: Run only the lowest concurrency of each row
        type: boolean
        default: false
      canary:
        description: Run the cheapest job first, alone
        type: boolean
        default: true
      fail-fast:
        description: Stop at the first failure
        type: boolean
        default: true
      all-evals:
        description: Evaluate every point, and not one of each curve
        type: boolean
        default: false
      evals-only:
        description: Run no throughput job
        type: boolean
        default: false
      agentx-fast:
        description: Shorten the agentic jobs
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    outputs:
      canary: ${{ steps.plan.outputs.canary }}
      batches: ${{ steps.plan.outputs.batches }}
      count: ${{ steps.plan.outputs.count }}
    steps:
      # The default branch, with its history: the change is read, never run, here.
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
      - uses: actions/setup-go@d35c59abb061a4a6fb18e82ac0862c26744d6ab5 # v5.5.0
        with:
          go-version: "1.26"
          cache: false
      # Keep this at the server's version, so that the two make the same plan.
      - run: go install github.com/sweepgate/sweepgate/cmd/sweepgate@v0.2.0
      - id: plan
        env:
          REF: ${{ inputs.ref }}
          BASE: ${{ inputs.changelog-base-ref }}
          TRIM: ${{ inputs.trim-conc }}
          NO_CANARY: ${{ !inputs.canary }}
          ALL_EVALS: ${{ inputs.all-evals }}
          EVALS_ONLY: ${{ inputs.evals-only }}
        run: |
          git fetch --no-tags -- origin "$REF"
          sweepgate plan --format batches --settings "$GITHUB_SHA" --base "$BASE" --head "$REF" \
            --trim="$TRIM" --no-canary="$NO_CANARY" --all-evals="$ALL_EVALS" --evals-only="$EVALS_ONLY" > "$RUNNER_TEMP/plan.json"
          cd "$RUNNER_TEMP"
          # A job's outputs hold 1 MB of UTF-16, so the settings go into an artifact. Line N is job N.
          jq -c '(.canary[], .batches[].jobs[]).job' plan.json > jobs.jsonl
          jq -r 'def brief: map({number, eval, name: .job.name[:100], runner: .job.runner});
            "canary=\(.canary | brief | tojson)",
            "batches=\(.batches | map(.jobs |= brief) | tojson)",
            "count=\([.canary[], .batches[].jobs[]] | length)"' plan.json > outputs
          if [ "$(wc -c < outputs)" -gt 500000 ]; then
            echo "::error::The plan has too many jobs for one run. Split the change."
            exit 1
          fi
          cat outputs >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: jobs
          path: ${{ runner.temp }}/jobs.jsonl
          overwrite: true

  # GitHub names a called job "CALLER / JOB", and sweepgate tells its kind by that start.
  canary:
    needs: plan
    if: needs.plan.outputs.canary != '[]'
    uses: ./.github/workflows/sweep-jobs.yml
    with:
      ref: ${{ inputs.ref }}
      jobs: ${{ needs.plan.outputs.canary }}
      fail-fast: ${{ inputs.fail-fast }}
      agentx-fast: ${{ inputs.agentx-fast }}

  # A matrix holds 256 jobs, so each batch gets one of its own.
  sweep:
    name: ${{ matrix.batch.name }}
    needs: [plan, canary]
    # A canary past its time limit ends as cancelled, which failure() does not see.
    if: >-
      !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.batches != '[]' &&
      (needs.canary.result == 'success' || needs.canary.result == 'skipped')
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        batch: ${{ fromJSON(needs.plan.outputs.batches) }}
    uses: ./.github/workflows/sweep-jobs.yml
    with:
      ref: ${{ inputs.ref }}
      jobs: ${{ toJSON(matrix.batch.jobs) }}
      fail-fast: ${{ inputs.fail-fast }}
      agentx-fast: ${{ inputs.agentx-fast }}

  # This only saves downloads: without results_bmk, sweepgate reads each job's artifact.
  collect:
    needs: [plan, sweep]
    if: "!cancelled() && needs.sweep.result == 'success'"
    continue-on-error: true
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: bmk_*
          merge-multiple: true
          path: ${{ runner.temp }}/results
      # A long list of artifacts can come back cut, and results_bmk would hide the rest.
      - name: Make sure that no job is left out
        env:
          COUNT: ${{ needs.plan.outputs.count }}
        run: test "$(find "$RUNNER_TEMP/results" -mindepth 1 -maxdepth 1 | wc -l)" -eq "$COUNT"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: results_bmk
          path: ${{ runner.temp }}/results
          overwrite: true
