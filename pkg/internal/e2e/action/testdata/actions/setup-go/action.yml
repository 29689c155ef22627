name: setup-go
description: Stands in for actions/setup-go, and installs nothing.
inputs:
  go-version: { description: Not used }
  cache: { description: Not used }
runs:
  using: composite
  steps:
    - { shell: bash, run: "true" }
