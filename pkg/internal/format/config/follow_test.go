package config_test

import (
	"slices"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func TestSettingsForFollowing(t *testing.T) {
	if s := config.Default(); s.HoldPendingChecks || s.Sweep.CancelRedundant || s.Sweep.Follows() {
		t.Errorf("the defaults are %+v", s)
	}
	s, err := config.Parse([]byte("pending-checks: false\nsweep:\n  cancel-redundant: true\n"+
		"  follow: [a.yml, {workflow: .github/workflows/b.yml, run-name: '#{pr} {sha}'}]\n"), nil)
	named := []config.NamedRun{{Workflow: "b.yml", Name: "#{pr} {sha}"}}
	if err != nil || !s.HoldPendingChecks || !s.Sweep.CancelRedundant ||
		!slices.Equal(s.Sweep.Follow, []string{"a.yml"}) || !slices.Equal(s.Sweep.FollowNamed, named) {
		t.Errorf("got %+v, %v", s, err)
	}
	s, err = config.Parse([]byte("pending-checks: true\nsweep: {follow: {workflow: b.yml, run-name: '#{pr} {sha}'}}"), nil)
	if err != nil || s.HoldPendingChecks || !s.Sweep.Tracks(true) {
		t.Errorf("with only a named run, got %+v, %v", s, err)
	}
}

func TestNamedRunMatches(t *testing.T) {
	const head = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct {
		template, name string
		want           bool
	}{
		{"PR #{pr} @ {sha}", "PR #12 @ 0123456789ab", true},
		{"PR #{pr} @ {sha}", "PR #12 @ " + head, true},
		{"PR #{pr} @ {sha}", "PR #12 @ 0123456789a", false},
		{"PR #{pr} @ {sha}", "PR #12 @ 0123456789ac", false},
		{"PR #{pr} @ {sha}", "PR #12 @ " + head + "0", false},
		{"PR #{pr} @ {sha}", "PR #123 @ 0123456789ab", false},
		{"PR #{pr} @ {sha}", "Not PR #12 @ 0123456789ab", false},
		{"PR #{pr} @ {sha}", "PR #12 @ 0123456789ab again", false},
		{"* #{pr} @ {sha}*", "测试 - PR #12 @ 0123456789ab again", true},
		{"PR{pr}@{sha}", "PR12@0123456789ab", true},
		{"pr_{pr}_{sha}", "pr_12_0123456789ab", true},
		{"*{pr} {sha}", "112 0123456789ab", false},
		{"{pr} *{sha}", "12 ff0123456789ab", false},
		{"({sha}) [{pr}].", "(0123456789ab) [12].", true},
		{"({sha}) [{pr}].", "(0123456789ab) [12]!", false},
	} {
		if got := (config.NamedRun{Name: c.template}).Matches(c.name, 12, head); got != c.want {
			t.Errorf("%q with %q: got %v", c.template, c.name, got)
		}
	}
}
