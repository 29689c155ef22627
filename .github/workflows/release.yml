name: Release
on:
  push:
    tags: ["v*"]
permissions: {}
jobs:
  release:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@d35c59abb061a4a6fb18e82ac0862c26744d6ab5 # v5.5.0
        with:
          go-version: "1.26"
          cache: false
      - name: The sample workflow installs this version
        run: grep -F "/cmd/sweepgate@$GITHUB_REF_NAME" deploy/sweep.yml
      # Ubuntu's AppArmor denies the user namespaces that Chromium's sandbox is made of.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: go test -timeout 30m ./...
      - run: .ci/release "$GITHUB_REF_NAME" "$RUNNER_TEMP/dist"
      - run: gh release create "$GITHUB_REF_NAME" "$RUNNER_TEMP"/dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
