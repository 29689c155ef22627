# One batch of the jobs of sweep.yml. Each runs the swept commit's benchmarks/launch.sh, with:
#   $1            the job as JSON, as `sweepgate plan` describes it
#   $EVAL         true if it is to evaluate accuracy, and not to measure throughput
#   $AGENTX_FAST  true if an agentic job is to be short
#   $RESULTS      the folder for its rows or scores, as .json files
# That is the pull request's code, so it gets no secret and no credentials.
name: Sweep jobs

on:
  workflow_call:
    inputs:
      ref:
        type: string
        required: true
      jobs:
        type: string
        required: true
      fail-fast:
        type: boolean
        required: true
      agentx-fast:
        type: boolean
        required: true

permissions:
  contents: read

jobs:
  benchmark:
    # sweepgate matches a job with its reruns by name, so the number keeps names apart.
    name: ${{ matrix.job.number }}. ${{ matrix.job.name }}
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        job: ${{ fromJSON(inputs.jobs) }}
    runs-on: ${{ matrix.job.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          ref: ${{ inputs.ref }}
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: jobs
          path: ${{ runner.temp }}
      - name: Benchmark
        env:
          NUMBER: ${{ matrix.job.number }}
          EVAL: ${{ matrix.job.eval }}
          AGENTX_FAST: ${{ inputs.agentx-fast }}
          RESULTS: ${{ runner.temp }}/results/${{ matrix.job.number }}
        run: |
          mkdir -p "$RESULTS"
          bash benchmarks/launch.sh "$(sed -n "${NUMBER}p" "$RUNNER_TEMP/jobs.jsonl")"
      # Only on success, and under one name in every attempt, so that a rerun leaves no stale row.
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: bmk_${{ matrix.job.number }}
          path: ${{ runner.temp }}/results/**/*.json
          if-no-files-found: error
          overwrite: true
