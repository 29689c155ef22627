# A sweep workflow for sweepgate to dispatch. Copy it to .github/workflows/, and
# replace the "Benchmark" step with your own launch.
name: Sweep
# sweepgate finds the run by the token in test-name.
run-name: Sweep ${{ inputs.test-name }}

on:
  workflow_dispatch:
    inputs:
      ref:
        description: The commit to benchmark
        type: string
        required: true
      changelog-base-ref:
        description: Its merge base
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

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      canary: ${{ steps.plan.outputs.canary }}
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      # The default branch, with its history: the change is read, never run, here.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install github.com/sweepgate/sweepgate/cmd/sweepgate@latest
      - id: plan
        env:
          HEAD: ${{ inputs.ref }}
          BASE: ${{ inputs.changelog-base-ref }}
          TRIM: ${{ inputs.trim-conc }}
          NO_CANARY: ${{ !inputs.canary }}
        run: |
          git fetch origin "$HEAD"
          sweepgate plan --base "$BASE" --head "$HEAD" --trim="$TRIM" --no-canary="$NO_CANARY" --format json > "$RUNNER_TEMP/plan.json"
          jq -r '"canary=\(.canary | tojson)", "jobs=\(.jobs | tojson)"' "$RUNNER_TEMP/plan.json" >> "$GITHUB_OUTPUT"

  canary:
    name: canary / ${{ matrix.job.name }}
    needs: plan
    if: needs.plan.outputs.canary != '[]'
    strategy:
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.canary) }}
    runs-on: ${{ matrix.job.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - name: Benchmark
        env:
          JOB: ${{ toJSON(matrix.job) }}
        run: ./benchmarks/launch.sh "$JOB"

  sweep:
    # sweepgate knows benchmark jobs by how their names start.
    name: ${{ matrix.job.kind }} / ${{ matrix.job.name }}
    needs: [plan, canary]
    # A canary past its time limit ends as cancelled, which failure() does not see.
    if: >-
      !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.jobs != '[]' &&
      (needs.canary.result == 'success' || needs.canary.result == 'skipped')
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.jobs) }}
    runs-on: ${{ matrix.job.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - name: Benchmark
        env:
          JOB: ${{ toJSON(matrix.job) }}
        run: ./benchmarks/launch.sh "$JOB"
