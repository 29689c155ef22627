package review

import "github.com/sweepgate/sweepgate/pkg/config"

var shellBroken = Rule{ID: "shell-broken", Level: config.Warning, run: func(*ruleRun) {}}
