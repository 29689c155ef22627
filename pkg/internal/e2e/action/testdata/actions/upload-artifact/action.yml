name: upload-artifact
description: Stands in for actions/upload-artifact. An artifact is the folder $ARTIFACTS/RUN/NAME.
inputs:
  name: { description: The artifact }
  path: { description: "A file, a folder, or FOLDER/**/*.json" }
  overwrite: { description: Whether it may exist }
  if-no-files-found: { description: Not used }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        SOURCE: ${{ inputs.path }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: |
        artifact=$ARTIFACTS/$GITHUB_RUN_ID/$NAME root=${SOURCE%%/\*\*/*}
        [ "$OVERWRITE" != true ] || rm -rf "$artifact"
        mkdir "$artifact"
        if [ -f "$root" ]; then cp "$root" "$artifact"; else cp -r "$root/." "$artifact"; fi
        [ "$root" = "$SOURCE" ] || find "$artifact" -type f ! -name "${SOURCE##*/}" -delete
