// Package deploy embeds the sample files that `sweepgate init` writes.
package deploy

import "embed"

// Samples holds them by their base names.
//
//go:embed sweep.yml sweep-jobs.yml launch.sh gpu-master.yaml perf-changelog.yaml
var Samples embed.FS
