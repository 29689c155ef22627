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
    - lll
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
    lll:
      line-length: 160
    nolintlint:
      require-explanation: true
    depguard:
      # The layers of CONTRIBUTING.md: app → adapter → core → review → format, and app → view → core.
      # git and util stand below the review. Each rule names a layer, and the code that may not import it.
      rules:
        review:
          files: ["**/pkg/internal/{format,git,util}/**", "**/matrix/*.go", "**/pkg/yamlx/*.go", "!**/pkg/internal/review/**", "!$test"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/review, desc: "the formats, git and util stand below the review" }]
        core:
          files: ["**/pkg/internal/{review,format,git,util}/**", "**/matrix/*.go", "**/pkg/yamlx/*.go", "!$test"]
          deny: [{ pkg: github.com/sweepgate/sweepgate/pkg/internal/core, desc: the review and all below it stand below the core }]
        pure:
          files: ["**/pkg/internal/{core,view,review,format,git,util}/**", "**/matrix/*.go", "**/pkg/yamlx/*.go", "!$test"]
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
            - { pkg: database/sql, desc: only the store and the queue hold SQL }
        river:
          files: ["$all", "!$test", "!**/pkg/internal/adapter/queue/*"]
          deny: [{ pkg: github.com/riverqueue, desc: only adapter/queue knows River }]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sweepgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
