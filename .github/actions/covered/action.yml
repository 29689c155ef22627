name: sweepgate covered
description: Tell whether a green sweep already covers the pull request's head. The answer is false on any doubt, and the step never fails.
inputs:
  app:
    description: The slug of your sweepgate App, as in github.com/apps/SLUG
    required: true
  wait:
    description: How many seconds to wait for sweepgate to judge the head under its present labels
    default: "60"
  token:
    description: A token that may read checks
    default: ${{ github.token }}
outputs:
  covered:
    description: true or false
    value: ${{ steps.ask.outputs.covered }}
  run-id:
    description: The green run that covers the head, or empty
    value: ${{ steps.ask.outputs.run-id }}
runs:
  using: composite
  steps:
    - id: ask
      shell: bash
      env:
        APP: ${{ inputs.app }}
        WAIT: ${{ inputs.wait }}
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/covered.sh"
