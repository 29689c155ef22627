# One batch of the jobs of sweep.yml. Each job runs benchmarks/launch.sh of the swept commit.
# That is the pull request's code, so its token can only read the repository. The runners need bash and jq.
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
    secrets:
      SWEEP_HF_TOKEN:
        description: A Hugging Face token for gated models. It is empty for a fork's commit.
        required: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  benchmark:
    # GitHub shows "CALLER / ID name". sweepgate finds the job's points by that ID.
    name: ${{ matrix.job.id }} ${{ matrix.job.name }}
    strategy:
      fail-fast: ${{ inputs.fail-fast }}
      matrix:
        job: ${{ fromJSON(inputs.jobs) }}
    runs-on: ${{ matrix.job.runner }}
    timeout-minutes: 840
    env:
      # A runner cannot delete what a container left as root, so each attempt of each job gets a new folder.
      FOLDER: sweep-${{ github.run_id }}-${{ github.run_attempt }}-${{ matrix.job.id }}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ matrix.job.ref || inputs.ref }}
          persist-credentials: false
      - name: Benchmark
        env:
          ID: ${{ matrix.job.id }}
          AGENTX_FAST: ${{ inputs.agentx-fast }}
          SWEEP_HF_TOKEN: ${{ secrets.SWEEP_HF_TOKEN }}
        run: |
          export RESULTS="$RUNNER_TEMP/$FOLDER/results" EVAL
          mkdir -p "$RESULTS"
          item="$RUNNER_TEMP/$FOLDER/item.json"
          jq -r .inputs.plan "$GITHUB_EVENT_PATH" | base64 -d | gunzip |
            jq --arg id "$ID" '.canary[], .batches[].jobs[] | select(.id == $id)' > "$item"
          EVAL=$(jq .eval "$item")
          if [ -n "$SWEEP_HF_TOKEN" ]; then export HF_TOKEN="$SWEEP_HF_TOKEN"; fi
          # With exec, the script itself gets the signals of a cancel, and can stop its server.
          exec bash benchmarks/launch.sh "$(jq -c .job "$item")"
      - name: Describe the job
        run: |
          cd "$RUNNER_TEMP/$FOLDER"
          if [ -z "$(find results -type f -name '*.json')" ]; then
            echo "::error::benchmarks/launch.sh left no .json file in \$RESULTS."
            exit 1
          fi
          jq --argjson run "$GITHUB_RUN_ID" '. + {run: $run, date: (now | todate)}' item.json > results/sweepgate-job.json
      # Only on success, and under one name in every attempt, so that a rerun leaves no stale row.
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: bmk_${{ matrix.job.id }}
          path: ${{ runner.temp }}/${{ env.FOLDER }}/results/**/*.json
          if-no-files-found: error
          overwrite: true
