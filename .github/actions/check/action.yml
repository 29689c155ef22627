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
  cookbook:
    description: A folder with a checkout of sgl-project/sglang
    default: ""
  sarif-file:
    description: A file to write the findings to as SARIF, for code scanning
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-go@4dc6199c7b1a012772edbd06daecab0f50c9053c # v6.1.0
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
        COOKBOOK: ${{ inputs.cookbook }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        check() {
          "$RUNNER_TEMP/sweepgate" check --base "$BASE" --head "$HEAD" --pr "$PR" --recipes "$RECIPES" --cookbook "$COOKBOOK" "$@"
        }
        if [ -n "$SARIF_FILE" ]; then
          check --format sarif > "$RUNNER_TEMP/all.sarif" || [ $? = 1 ]
          # Code scanning would raise an alert for a suppressed result too.
          jq '.runs[].results |= map(select(.suppressions == []))' "$RUNNER_TEMP/all.sarif" > "$SARIF_FILE"
        fi
        check --format github
