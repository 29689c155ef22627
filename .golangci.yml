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
      # Imports point down the table in docs/architecture.md. Each rule names a row, and
      # lets only the rows above it import that one.
      rules:
        demo:
          files: ["$all", "!$test", "!**/cli/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/demo$, desc: imports point down }
        wiring:
          files: ["$all", "!$test", "!**/{cli,demo}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/server$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/setup$, desc: imports point down }
        services:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/webhook$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/web$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/bot$, desc: imports point down }
        metrics:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/metrics$, desc: imports point down }
        outside:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/github$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/store$, desc: imports point down }
        views:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/picture$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/ruledoc$, desc: imports point down }
        render:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/render$, desc: imports point down }
        signoff:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc,render}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/signoff$, desc: imports point down }
        sweep:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc,render,signoff}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/sweep$, desc: imports point down }
        pull:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc,render,signoff,sweep,githubtest}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/pull$, desc: imports point down }
        review:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc,render,signoff,sweep,pull}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/review$, desc: imports point down }
        formats:
          files: ["$all", "!$test", "!**/{cli,demo,server,setup,webhook,web,bot,metrics,github,store,picture,ruledoc,render,signoff,sweep,pull,review,matrix,changelog,config,launch,recipe}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/matrix$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/changelog$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/config$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/launch$, desc: imports point down }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/recipe$, desc: imports point down }
        stand-ins:
          files: ["$all", "!$test", "!**/{demo,ruledoc}/*.go"]
          deny:
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/githubtest$, desc: only for tests and the demo }
            - { pkg: github.com/sweepgate/sweepgate/pkg/internal/example$, desc: only for tests and the demo }
        deciding:
          files: ["**/{review,pull,sweep,signoff,render,picture}/*.go", "!$test"]
          deny:
            - { pkg: net/http, desc: deciding is pure }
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
