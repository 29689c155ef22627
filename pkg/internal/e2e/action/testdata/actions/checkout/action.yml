name: checkout
description: Stands in for actions/checkout. $ORIGIN is the repository's git folder.
inputs:
  ref: { description: The commit }
  fetch-depth: { description: Not used }
  persist-credentials: { description: Not used }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        REF: ${{ inputs.ref }}
      run: |
        git init -q .
        git remote add origin "$ORIGIN"
        git fetch -q origin "${REF:-$GITHUB_SHA}"
        git checkout -q FETCH_HEAD
