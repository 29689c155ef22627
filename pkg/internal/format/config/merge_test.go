package config_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func TestMergeSettings(t *testing.T) {
	for text, c := range map[string]struct {
		want   config.Merge
		writes bool
	}{
		"":                                    {},
		"merge: {sync: false}":                {},
		"merge: {role: admin, follow: a.yml}": {want: config.Merge{Role: config.RoleAdmin, Follow: []string{"a.yml"}}},
		"merge: {sync: true}":                 {config.Merge{Sync: true}, true},
		"merge: {method: merge, role: write}": {config.Merge{Method: config.MergeCommit, Role: config.RoleWrite}, true},
		"merge: {method: squash, follow: [.github/workflows/a.yml, b.yaml]}": {config.Merge{Method: config.Squash, Follow: []string{"a.yml", "b.yaml"}}, true},
	} {
		settings, err := config.Parse([]byte(text), ruleIDs)
		if err != nil || !reflect.DeepEqual(settings.Merge, c.want) || settings.Merge.Writes() != c.writes {
			t.Errorf("%q: got %+v, %v", text, settings.Merge, err)
		}
	}
}

func TestMergeMistakesNameTheirLineAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"merge:\n  method: ff\n":       ":2: `method` is `ff`. Make it one of `squash`, `merge`, `rebase`.",
		"merge:\n\n  role: triage\n":   ":3: `role` is `triage`. Make it one of `write`, `maintain`, `admin`.",
		"merge:\n  synk: true\n":       ":2: There is no setting `synk`. Did you mean `sync`?",
		"merge:\n  sync: always\n":     "`true` or `false`",
		"merge:\n  follow: ../a.yml\n": ":2: `follow` is `../a.yml`",
	} {
		if _, err := config.Parse([]byte(text), ruleIDs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
