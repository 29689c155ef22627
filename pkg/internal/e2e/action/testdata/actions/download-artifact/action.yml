name: download-artifact
description: Stands in for actions/download-artifact. As there, a single match gets no folder, and no match is no error.
inputs:
  name: { description: One artifact }
  pattern: { description: Several artifacts }
  path: { description: The folder to fill }
  merge-multiple: { description: Whether the artifacts share that folder }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.name || inputs.pattern }}
        TARGET: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        shopt -s nullglob
        found=("$ARTIFACTS/$GITHUB_RUN_ID"/$PATTERN)
        for artifact in "${found[@]}"; do
          if [ "$MERGE" = true ] || [ ${#found[@]} = 1 ]; then artifact+=/.; fi
          mkdir -p "$TARGET"
          cp -r "$artifact" "$TARGET/"
        done
