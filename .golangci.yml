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
      # Imports point down the table in docs/architecture.md.
      rules:
        files-and-yaml:
          files: ["**/pkg/repo/*.go", "**/pkg/yamlx/*.go", "**/webhook/*.go", "!$test"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate, desc: these stand on nothing of ours }
        formats:
          files: ["**/matrix/*.go", "**/pkg/changelog/*.go", "**/pkg/config/*.go", "**/pkg/internal/recipe/*.go", "**/pkg/internal/launch/*.go", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/sweepgate/sweepgate, desc: formats know only files and YAML }
          allow:
            - github.com/sweepgate/sweepgate/pkg/repo
            - github.com/sweepgate/sweepgate/pkg/yamlx
            - github.com/sweepgate/sweepgate/pkg/internal/spell
            - github.com/sweepgate/sweepgate/pkg/internal/launch
        review:
          files: ["**/pkg/review/*.go", "!$test"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/pull, desc: a review knows two commits and no pull request }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/sweep, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/signoff, desc: imports point down }
        deciding:
          files: ["**/pkg/review/*.go", "**/pkg/internal/pull/*.go", "**/pkg/internal/sweep/*.go", "**/pkg/internal/signoff/*.go", "**/pkg/internal/render/*.go", "!$test"]
          deny:
            - { pkg: net/http, desc: deciding is pure }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/github, desc: deciding is pure }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/store, desc: deciding is pure }
        below-the-bot:
          files: ["$all", "!**/pkg/cli/*.go", "!**/pkg/internal/server/*.go", "!**/pkg/internal/demo/*.go", "!$test"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/bot, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/web, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/server, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/webhook, desc: imports point down }
        github:
          files: ["$all", "!**/pkg/internal/github/*.go"]
          deny:
            - { pkg: github.com/google/go-github, desc: only pkg/internal/github calls GitHub }
        sql:
          files: ["$all", "!**/pkg/internal/store/*.go", "!$test"]
          deny:
            - { pkg: database/sql, desc: only pkg/internal/store holds SQL }
            - { pkg: github.com/riverqueue, desc: only pkg/internal/store holds the queue }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sweepgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
