package signoff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// topic is something that an item's first sentence may be about.
type topic struct {
	mention func() *regexp.Regexp
	// applies is false if the change clearly has nothing to do with the topic.
	applies func(*review.Report) bool
	// verified is set if another criterion checks what the item claims.
	verified bool
}

var topics = []topic{
	{lazy.Regexp(`\bappend only\b`), func(r *review.Report) bool { return r.Changelog.AppendOnly }, false},
	{lazy.Regexp(`\bspec(ulative)? decod`), orAnyWorkload(anyRow(speculates)), false},
	{lazy.Regexp(`\bagentic\b`), anyRow(func(row *matrix.Row) bool { return strings.HasPrefix(row.Scenario, "agentic") }), false},
	{lazy.Regexp(`\b(vllm|sglang)\b`), orAnyWorkload(anyRow(func(*matrix.Row) bool { return true })), false},
	{lazy.Regexp(`\bsingle node\b.*\b(vllm|sglang)\b`), anyRow(isSingleNodeOpenEngine), true},
	{lazy.Regexp(`\b(sweep|pr validation|passes evals)\b`), func(r *review.Report) bool { return !r.Plan.Empty() }, true},
	// Such an item only refers to the detail section, which is checked for the other items.
	{lazy.Regexp(`\bany of the above\b`), func(*review.Report) bool { return false }, true},
}

// anyRow tests the rows that a change brings, touches or runs.
func anyRow(test func(*matrix.Row) bool) func(*review.Report) bool {
	return func(r *review.Report) bool {
		return r.Partial || slices.ContainsFunc(slices.Concat(r.Diff.New(), r.Diff.Touched, r.Plan.Points), func(p matrix.Point) bool { return test(p.Row) })
	}
}

// orAnyWorkload is for a topic that any workload may have to do with.
func orAnyWorkload(applies func(*review.Report) bool) func(*review.Report) bool {
	return func(r *review.Report) bool { return len(r.Plan.Workloads) > 0 || applies(r) }
}

func speculates(row *matrix.Row) bool {
	return row.Settings.Get("spec-decoding") != nil || slices.Contains(strings.Split(row.Config, "-"), "mtp")
}

func (item templateItem) about(test func(topic) bool) bool {
	return slices.ContainsFunc(topics, func(t topic) bool { return t.mention().MatchString(item.topic) && test(t) })
}

func (f Facts) checkChecklist(s Signer) Criterion {
	const id = "checklist"
	if f.Template.Problem != "" {
		return criterion(id, Unknown, nil, "Could not verify the checklist. The template %s cannot be read: %s.", quote(f.TemplatePath), f.Template.Problem)
	}
	var missing, unexplained, explained, idle []Evidence
	for i, item := range f.Template.items {
		switch ticked, there := s.boxes[i]; {
		case !there:
			missing = append(missing, note("Missing: %s", quote(item.name)))
		case ticked:
			continue
		case item.about(func(t topic) bool { return !t.applies(f.Report) }):
			idle = append(idle, note("Does not apply: %s", quote(item.name)))
		default:
			if reason := f.Template.reasonFor(i, s.Checklist); reason != "" {
				explained = append(explained, note("Unticked: %s, with the reason %s", quote(item.name), quote(reason)))
			} else {
				unexplained = append(unexplained, note("Item %d has no reason: %s", item.number, quote(item.name)))
			}
		}
	}
	switch total := len(f.Template.items); {
	case len(missing) > 0:
		return criterion(id, Fails, missing, "The checklist lacks %d of the template's %d items. Copy the current one from %s.",
			len(missing), total, quote(f.TemplatePath))
	case len(unexplained)+len(explained) > 0 && s.ticks() == 0:
		return criterion(id, Fails, nil, "No box is ticked. Tick each item that is true.")
	case len(unexplained) > 0:
		return criterion(id, Fails, unexplained, "Each unticked box needs its own reason. "+
			"Tick the box, write the reason at the end of its line, or add `Item NUMBER: REASON` to the detail section.")
	case len(explained) > 0:
		return criterion(id, Holds, append(explained, idle...), "The checklist has all %d items, with a reason for each that is unticked.", total)
	default:
		return criterion(id, Holds, idle, "The checklist has all %d items, and each that applies is ticked.", total)
	}
}

// attested returns the ticked items that no criterion verifies.
func (f Facts) attested(s Signer) []string {
	names := []string{}
	for i, item := range f.Template.items {
		if s.boxes[i] && !item.about(func(t topic) bool { return t.verified }) {
			names = append(names, item.name)
		}
	}
	return names
}
