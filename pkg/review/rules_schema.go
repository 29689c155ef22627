package review

import "github.com/sweepgate/sweepgate/pkg/config"

var repositorySchema = Rule{ID: "repository-schema", Level: config.Error, run: func(*ruleRun) {}}
