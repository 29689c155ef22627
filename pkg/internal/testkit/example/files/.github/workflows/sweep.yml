# Only what sweepgate reads of a workflow; `sweepgate init` writes a whole one.
run-name: Sweep ${{ inputs.test-name }}
on:
  workflow_dispatch:
    inputs:
      ref: { type: string, required: true }
      changelog-base-ref: { type: string }
      test-name: { type: string }
      source-pr-number: { type: string }
      trim-conc: { type: boolean }
      canary: { type: boolean }
      fail-fast: { type: boolean }
      evals-only: { type: boolean }
