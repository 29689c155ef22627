package review

import "github.com/sweepgate/sweepgate/pkg/config"

var rowIgnored = Rule{ID: "row-ignored", Level: config.Warning, run: func(*ruleRun) {}}
