package review

import "github.com/sweepgate/sweepgate/pkg/config"

var configContradiction = Rule{ID: "config-contradiction", Level: config.Warning, run: func(*ruleRun) {}}
