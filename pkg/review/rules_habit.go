package review

import "github.com/sweepgate/sweepgate/pkg/config"

var configHabit = Rule{ID: "config-habit", Level: config.Warning, run: func(*ruleRun) {}}
