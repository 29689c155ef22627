name: sweepgate check
description: Review a pull request's benchmark matrix and changelog, with no server. Check out with fetch-depth 0 first.
inputs:
  base:
    description: The revision that the change is aimed at
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  head:
    description: The change's commit
    default: ${{ github.event.pull_request.head.sha || github.sha }}
  pr:
    description: The pull request's number
    default: ${{ github.event.pull_request.number || 0 }}
  recipes:
    description: A folder with a copy of vllm-project/recipes
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-go@d35c59abb061a4a6fb18e82ac0862c26744d6ab5 # v5.5.0
      with:
        go-version: "1.26"
        cache: false
    # The action's own checkout is the source, so its version is the action's.
    - shell: bash
      run: go -C "$GITHUB_ACTION_PATH/../../.." build -o "$RUNNER_TEMP/sweepgate" ./cmd/sweepgate
    - shell: bash
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        PR: ${{ inputs.pr }}
        RECIPES: ${{ inputs.recipes }}
      run: '"$RUNNER_TEMP/sweepgate" check --format github --base "$BASE" --head "$HEAD" --pr "$PR" --recipes "$RECIPES"'
