package review

import "github.com/sweepgate/sweepgate/pkg/config"

var recipeVariant = Rule{ID: "recipe-variant", Level: config.Warning, run: func(*ruleRun) {}}
