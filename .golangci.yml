version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      check-type-assertions: true
      # A failed write to the terminal, or close of something only read, has no remedy.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close, (*database/sql.Rows).Close]
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
    depguard:
      # The layers of docs/architecture.md: app → adapter → core, and app → view → core.
      rules:
        formats:
          files: ["**/pkg/internal/{format,git,review}/**", "!$test"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/core, desc: the formats and the review stand below the core }]
        pure:
          files: ["**/pkg/internal/{core,view,util}/**", "**/pkg/internal/review/**", "!$test"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/adapter, desc: this layer does no I/O }
            - { pkg: net/http, desc: this layer does no I/O }
        views:
          files: ["$all", "!$test", "!**/pkg/cli/*", "!**/pkg/internal/{app,view}/**"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/view, desc: only the app shows things }]
        app:
          files: ["$all", "!$test", "!**/pkg/cli/*", "!**/pkg/internal/app/**"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/app, desc: nothing below the app imports it }]
        testkit:
          files: ["$all", "!$test", "!**/{demo,ruledoc}/*", "!**/testkit/**"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/testkit, desc: only for tests and the demo }]
        libraries:
          files: ["$all", "!$test", "!**/pkg/internal/{adapter,testkit}/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: only an adapter calls GitHub }
            - { pkg: database/sql, desc: only the store holds SQL }
            - { pkg: github.com/riverqueue, desc: only the store holds the queue }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sweepgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
