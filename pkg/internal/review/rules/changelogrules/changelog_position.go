package changelogrules

import "github.com/sweepgate/sweepgate/pkg/internal/review/rules"

// ChangelogPosition reports the new entries that are in the wrong place.
func ChangelogPosition(p *rules.Pass) {
	misplaced, problem := p.Log.Misplaced, "The new %[1]s stands before older entries. Move it to the end of the file; `sweepgate fix` does that."
	if len(p.Log.InFrozenList) > 0 {
		misplaced, problem = p.Log.InFrozenList, "The list is frozen, so the new %[1]s belongs in %[2]s. `sweepgate fix` moves it."
	}
	for _, entry := range misplaced {
		p.Report(p.Head.Changelog, entry.Line, entry.FirstKey(), problem, entry.Name(), quote(p.EntryPath())).SyncRepairs = true
	}
}
