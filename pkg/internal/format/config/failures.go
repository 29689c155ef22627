package config

import (
	"regexp"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Cause is the kind of reason for which a sweep job failed.
type Cause string

// The causes.
const (
	// Infrastructure is a fault of the cluster that a rerun can fix.
	Infrastructure Cause = "infrastructure"
	// BrokenRunner is a fault of the cluster that a rerun will not fix.
	BrokenRunner Cause = "broken-runner"
	// Workload is a fault that the author must fix.
	Workload     Cause = "workload"
	UnknownCause Cause = "unknown"
)

// Signature is a log line that shows a cause.
type Signature struct {
	Cause   Cause
	Pattern *regexp.Regexp
}

func (d *decoder) failures(section yamlx.Pair) []Signature {
	var signatures []Signature
	known := fields{}
	for _, cause := range []Cause{Infrastructure, BrokenRunner, Workload} {
		known[string(cause)] = func(p yamlx.Pair) {
			for _, pattern := range each(p, d.pattern) {
				signatures = append(signatures, Signature{cause, pattern})
			}
		}
	}
	d.section(section, known)
	return signatures
}

func (d *decoder) pattern(p yamlx.Pair) *regexp.Regexp {
	pattern, err := regexp.Compile(d.text(p))
	if err != nil {
		d.wrong(p, "a regular expression in RE2 syntax, with a backslash before a literal bracket")
	} else if p.Value.Str() != "" && pattern.MatchString("") {
		d.wrong(p, "a pattern that does not match every line")
	}
	return pattern
}
