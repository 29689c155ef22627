package changelogrules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ChangelogKey reports the keys of new entries that match no config.
func ChangelogKey(p *rules.Pass) {
	if !p.MastersParse {
		return
	}
	for _, entry := range p.Log.New {
		for _, key := range entry.Keys() {
			checkKey(p, p.FileOf(entry), key, entry.Has("retired"))
		}
		for _, key := range entry.RetiredKeys() {
			checkKey(p, p.FileOf(entry), key, true)
		}
	}
}

var number = lazy.Regexp(`\d+`)

func checkKey(p *rules.Pass, file string, key *yamlx.Node, retired bool) {
	atBase, atHead := p.Base.Matrix.Match(key.Text), p.Head.Matrix.Match(key.Text)
	report := func(problem string) *finding.Finding {
		return p.Report(file, key.Line, key.Text, "%s %s", quote(key.Text), problem).IsAbout(key.Text, fmt.Sprint(retired, len(atBase) > 0, len(atHead) > 0))
	}
	switch {
	case retired && len(atHead) > 0:
		report(fmt.Sprintf("is retired by this entry, but %s still defines %s. Remove the config, or drop `retired`.", quote(atHead[0].Path), quote(atHead[0].Key)))
	case retired && len(atBase) == 0 && len(p.Unread) == 0:
		report("matches no config at base, so there is nothing to retire. " + keyHint(key.Text, suggestions(p, p.Base.Matrix)))
	case retired || len(atHead) > 0:
	case len(atBase) > 0:
		report("matches only configs that this change removes. Drop the key, or list it in an entry with `retired: true`.")
	default:
		keys := suggestions(p, p.Head.Matrix)
		f := report("matches no config. " + keyHint(key.Text, keys))
		// If the keys differ in a number, the key may be right and its config missing, so suggest nothing.
		nearest, _ := spell.Nearest(key.Text, keys, 2)
		if nearest != "" && spell.IsOnly(key.Text, nearest, keys) && slices.Equal(number().FindAllString(key.Text, -1), number().FindAllString(nearest, -1)) {
			f.Suggest(finding.Replace(key.Text, nearest))
		}
	}
}

// suggestions returns the keys to search for a near match. The search is slow, so only the first findings get any.
func suggestions(p *rules.Pass, m *matrix.Matrix) []string {
	const maxHints = 20
	if p.Reported() > maxHints {
		return nil
	}
	return m.Keys()
}

func keyHint(key string, keys []string) string {
	if cause := yamlx.FullWidth(key); cause != "" {
		return strings.TrimSpace(cause)
	}
	if nearest, _ := spell.Nearest(key, keys, max(len(key)/2, 2)); nearest != "" {
		return fmt.Sprintf("Did you mean %s?", quote(nearest))
	}
	return "Use a top-level key of a master; `sweepgate matrix` lists them."
}
