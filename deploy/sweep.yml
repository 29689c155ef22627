# Runs the plan that sweepgate sends: first the canary, then the other jobs. Then it collects their rows.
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
      plan:
        description: The jobs to run, as JSON, gzipped and in base64
        type: string
        required: true
      test-name:
        description: The run's name
        type: string
        default: by hand
      fail-fast:
        description: Stop at the first failure
        type: boolean
        default: true
      agentx-fast:
        description: Shorten the agentic jobs
        type: boolean
        default: false
      from-fork:
        description: The commit is from a fork, so its jobs get no secret
        type: boolean
        default: true

permissions:
  contents: read
# The jobs run a pull request's code, which must not write to the default branch's cache.
cache-mode: none

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      canary: ${{ steps.plan.outputs.canary }}
      batches: ${{ steps.plan.outputs.batches }}
      collect: ${{ steps.plan.outputs.collect }}
    steps:
      # Outputs are limited in size, so each job reads its settings from the plan by itself.
      # GitHub cuts a job's name after 100 characters.
      - id: plan
        run: |
          jq -r .inputs.plan "$GITHUB_EVENT_PATH" | base64 -d | gunzip | jq -r '
            def brief: map({id, ref, runner: .job.runner, name: (.job.name[:80] + if .eval then " eval" else "" end)});
            "canary=\(.canary | brief | tojson)",
            "batches=\(.batches | map(.jobs |= brief) | tojson)",
            "collect=\(.collect)"' >> "$GITHUB_OUTPUT"

  canary:
    needs: plan
    if: needs.plan.outputs.canary != '[]'
    uses: ./.github/workflows/sweep-jobs.yml
    with:
      ref: ${{ inputs.ref }}
      jobs: ${{ needs.plan.outputs.canary }}
      fail-fast: ${{ inputs.fail-fast }}
      agentx-fast: ${{ inputs.agentx-fast }}
    secrets:
      SWEEP_HF_TOKEN: ${{ !inputs.from-fork && secrets.SWEEP_HF_TOKEN || '' }}

  # A matrix holds 256 jobs, so each batch gets a matrix of its own.
  sweep:
    name: ${{ matrix.batch.name }}
    needs: [plan, canary]
    # A canary past its time limit ends as cancelled, which failure() does not see.
    if: >-
      !cancelled() && needs.plan.result == 'success' && needs.plan.outputs.batches != '[]' &&
      (needs.canary.result == 'success' || needs.plan.outputs.canary == '[]')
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
    secrets:
      SWEEP_HF_TOKEN: ${{ !inputs.from-fork && secrets.SWEEP_HF_TOKEN || '' }}

  # results_bmk holds a folder bmk_ID for each job of this run, and for each job that the plan carries over from earlier runs.
  # This job runs none of the pull request's code.
  collect:
    needs: [plan, canary, sweep]
    if: >-
      !cancelled() && needs.plan.outputs.collect == 'true' &&
      (needs.canary.result == 'success' || needs.plan.outputs.canary == '[]') &&
      (needs.sweep.result == 'success' || needs.plan.outputs.batches == '[]')
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      actions: read
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        env:
          ACTIONS_ARTIFACT_MAX_ARTIFACT_COUNT: 5000
        with:
          pattern: bmk_*
          path: ${{ runner.temp }}/downloads
      - name: Download the jobs of earlier runs
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cd "$RUNNER_TEMP"
          jq -r .inputs.plan "$GITHUB_EVENT_PATH" | base64 -d | gunzip > plan.json
          # If the step above found only one artifact, it made no folder for it.
          if [ -f downloads/sweepgate-job.json ]; then
            mv downloads only && mkdir downloads
            mv only "downloads/bmk_$(jq -r 'first(.canary[], .batches[].jobs[]).id' plan.json)"
          fi
          # Each artifact costs a call, and the token has 1,000 an hour. So they are fetched 200 at a time.
          jq -r '.carry[] | range(0; .jobs | length; 200) as $i |
            "\(.run) \(.jobs[$i:$i + 200] | map("--pattern=bmk_" + .) | join(" "))"' plan.json | while read -ra arguments; do
            while [ "$(gh api rate_limit --jq .resources.core.remaining)" -lt 300 ]; do sleep 60; done
            gh run download "${arguments[@]}" --repo "$GITHUB_REPOSITORY" --dir downloads
          done
      - name: Fail if a job is missing
        run: |
          cd "$RUNNER_TEMP"
          mkdir results
          jq -r '(.canary[], .batches[].jobs[]).id, .carry[].jobs[]' plan.json | while read -r id; do
            if [ ! -f "downloads/bmk_$id/sweepgate-job.json" ]; then
              echo "::error::The artifact bmk_$id is missing or has expired."
              exit 1
            fi
            mv "downloads/bmk_$id" results/
          done
      # A row's concurrency is in the row or else in its file's path, as in conc64/results.json.
      - name: Drop the concurrencies that no longer count
        run: |
          cd "$RUNNER_TEMP"
          jq -r '.carry[].concs // {} | to_entries[] | "\(.key) \(.value | tojson)"' plan.json | while read -r id keep; do
            find "results/bmk_$id" -type f -name '*.json' -print0 | while IFS= read -rd '' file; do
              jq --argjson keep "$keep" --arg file "$file" '
                def concs: [objects | .conc, .max_concurrency, ($file | capture("conc-?(?<n>[0-9]+)").n) | tonumber? | select(. > 0)];
                def counts: concs[:1] - $keep == [];
                if $file | endswith("/sweepgate-job.json") then .job.concs = $keep
                elif type == "array" then map(select(counts))
                else select(counts) end' "$file" > kept
              if [ -s kept ]; then mv kept "$file"; else rm "$file"; fi
            done
          done
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: results_bmk
          path: ${{ runner.temp }}/results
          if-no-files-found: error
          overwrite: true
