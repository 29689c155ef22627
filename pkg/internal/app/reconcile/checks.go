package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	completed      = "completed"
	maxAnnotations = 500
)

func newCheck(name, title, summary string) github.Check {
	return github.Check{Name: name, Status: "queued", Output: github.CheckOutput{Title: title, Summary: summary}}
}

func concluded(check github.Check, conclusion string) github.Check {
	check.Status, check.Conclusion = completed, conclusion
	return check
}

// latestCheck returns this pull request's newest run of a check on the head.
func (p *pass) latestCheck(name string) github.PostedCheck {
	var latest github.PostedCheck
	for _, check := range p.checks {
		if check.Name == name && pull.ParseCheckID(check.ExternalID).Number == p.stored.Number && check.ID > latest.ID {
			latest = check
		}
	}
	return latest
}

// putCheck makes the head show a check. Its external id has a digest of its
// content, which tells whether what is there is up to date.
func (p *pass) putCheck(ctx context.Context, check github.Check) error {
	check.Head, check.DetailsURL = p.stored.Head, p.DetailsURL(p.stored.Ref)
	p.shown[check.Name] = check
	content, err := json.Marshal(check)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(strconv.AppendInt(content, int64(p.stored.State.Sweep.Rechecks), 10))
	id := pull.ParseCheckID(check.ExternalID)
	id.Number, id.Digest = p.stored.Number, hex.EncodeToString(digest[:8])
	check.ExternalID = id.String()
	annotations := check.Output.Annotations
	sent := min(len(annotations), github.MaxAnnotations)
	check.Output.Annotations = annotations[:sent]

	latest := p.latestCheck(check.Name)
	switch {
	case latest.ExternalID == check.ExternalID && (latest.Status == completed) == (check.Status == completed):
		sent = max(sent, latest.Output.Annotations)
	case latest.ID != 0 && latest.Status != completed:
		err = p.gh.UpdateCheck(ctx, latest.ID, check)
	default: // a completed run cannot be reopened, nor its annotations taken back
		latest.ID, err = p.gh.CreateCheck(ctx, check)
	}
	for ; err == nil && sent < len(annotations); sent += github.MaxAnnotations {
		check.Output.Annotations = annotations[sent:min(sent+github.MaxAnnotations, len(annotations))]
		err = p.gh.UpdateCheck(ctx, latest.ID, check)
	}
	if err == nil && !p.DryRun {
		p.noteCheck(latest.ID, check)
	}
	return err
}

func (p *pass) noteCheck(id int64, check github.Check) {
	memory := &p.stored.State
	if check.Status == completed {
		delete(memory.OpenChecks, id)
		return
	}
	if memory.OpenChecks == nil {
		memory.OpenChecks = map[int64]store.OpenCheck{}
	}
	memory.OpenChecks[id] = store.OpenCheck{Name: check.Name, Head: check.Head, Queued: check.Status == "queued"}
}

// closeStaleChecks ends the unfinished checks that nothing will ever finish.
func (p *pass) closeStaleChecks(ctx context.Context) error {
	open := p.stored.State.OpenChecks
	for _, id := range slices.Sorted(maps.Keys(open)) {
		why := "A later commit took its place."
		switch {
		case !p.pr.Open:
			why = "The pull request is closed."
		case !p.served() || open[id].Name == SweepCheck && p.mistakes == nil && !p.settings.Sweep.Tracks(p.pr.Fork):
			why = "sweepgate no longer looks after this here."
		case open[id].Name != SweepCheck && p.mistakes == nil && (p.checklist == "" || open[id].Name != p.settings.SignOff.Check):
			why = "sweepgate no longer verifies sign-offs under this name."
		case open[id].Head == p.pr.Head:
			continue
		case open[id].Queued:
			// On an old commit it claims nothing, and ending it would cost a call for every push.
			delete(open, id)
			continue
		}
		if err := p.gh.UpdateCheck(ctx, id, concluded(newCheck(open[id].Name, "Ended without a result", why), "cancelled")); err != nil && !github.Refused(err) {
			return err
		}
		delete(open, id)
	}
	return nil
}

// A button's identifier is the verb that it gives.
func addButton(check *github.Check, verb pull.Verb) {
	texts := map[pull.Verb][2]string{
		pull.Rerun:    {"Rerun failed jobs", "Also those that fail-fast cancelled"},
		pull.RerunAll: {"Rerun all jobs", "Runs the whole sweep again"},
		pull.Recheck:  {"Check again", "Looks at the pull request afresh"},
	}
	check.AddButton(string(verb), texts[verb][0], texts[verb][1])
}
