package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const sweepLabel = "full-sweep-fail-fast"

func (s *Stage) narrator(out io.Writer) *narrator {
	fmt.Fprintln(out, "This is the real sweepgate server, on SQLite, talking to a local stand-in for GitHub.")
	return &narrator{stage: s, out: out, printed: map[string]string{}}
}

// PlayExample takes a pull request to the example repository from its first push to its end.
func (s *Stage) PlayExample(ctx context.Context, out io.Writer) error {
	const number = 8
	n := s.narrator(out)
	base, err := s.playHistory(ctx)
	if err != nil {
		return err
	}
	history := s.Repo.File(base, example.Changelog)
	n.tellRuns(io.Discard)
	entry := example.Entry(number, "Retune Heron for higher concurrency", example.SingleNode, example.MultiNode)
	master := func(concs, lastConc string) string {
		return example.Edit(example.Master, "[4, 8]", concs, "runtime:1.2.0", "runtime:1.3.0", "[1200]", lastConc)
	}
	var first *cluster

	n.step(ctx, "A contributor opens a pull request, with a misplaced entry and a pasted concurrency label.", func() {
		files := githubtest.Files{example.Master: master("[4, 8]", "[300]"), example.Changelog: entry[1:] + "\n" + history}
		n.pull = s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Retune Heron", Author: Author, Head: s.Repo.Commit("Retune Heron", files, base)})
	})
	n.step(ctx, "The contributor pushes a fix for both.", func() {
		n.pull.Push("Fix the label and the entry", githubtest.Files{example.Master: master("[4, 8]", "[1400]"), example.Changelog: history + entry})
	})
	n.step(ctx, "A maintainer applies "+sweepLabel+".", func() { n.pull.Label(Maintainer, sweepLabel) })
	n.step(ctx, "The canary passes. The contributor pushes a docs fix. The sweep goes on.", func() {
		first = s.startRun(slowerOnSeveralNodes)
		first.step("success")
		n.pull.Push("Fix a typo", githubtest.Files{"README.md": "# Benchmarks\n"})
	})
	n.step(ctx, "A node dies under the last job. sweepgate reads its log, and sends only that point again.", func() {
		first.finish("failure")
	})
	finish := func() { s.startRun(slowerOnSeveralNodes).finish("success") }
	n.step(ctx, "It passes. sweepgate compares the results with the plan, the floors and the last merged sweep.", finish)
	n.step(ctx, "The contributor adds a point. The others keep their measurements, so one job runs.", func() {
		n.pull.Push("Add a point", githubtest.Files{example.Master: master("[4, 8, 16]", "[1400]")})
	})
	n.step(ctx, "That job passes.", finish)
	n.step(ctx, "A code owner signs off.", func() { n.pull.Say(pull.ReviewBody, CodeOwner, example.SignOff("Recipe: "+example.RecipePage)) })
	n.step(ctx, "Another change lands on main, and appends its entry at the same place.", func() {
		s.Repo.Push(githubtest.DefaultBranch, "Measure Heron again", githubtest.Files{
			example.Master:    "# One config for each model, GPU and engine.\n" + s.Repo.File(base, example.Master),
			example.Changelog: history + example.Entry(6, "Measure Heron after the driver update", example.SingleNode),
		})
	})
	n.step(ctx, "A maintainer comments /sweep sync. The sweep and the sign-off are kept.", func() { n.pull.Comment(Maintainer, "/sweep sync") })
	n.step(ctx, "The maintainer comments /sweep merge.", func() { n.pull.Comment(Maintainer, "/sweep merge") })
	if n.err != nil || !n.pull.Merged() {
		return cmp.Or(n.err, errors.New("the pull request was not merged"))
	}
	return n.tellLedger(ctx)
}

// slowerOnSeveralNodes is the speed of the example's new image, which loses more under load.
func slowerOnSeveralNodes(point matrix.Point) float64 {
	if point.Row.MultiNode() {
		return 0.97 - 0.035*math.Log2(float64(point.Conc)/8)
	}
	return 1.01
}

// playHistory gives the repository a merged sweep, untold, to be the baseline. It returns the default branch's tip.
func (s *Stage) playHistory(ctx context.Context) (string, error) {
	const number = 7
	files := example.Files()
	files[config.Path] += "results:\n  enabled: true\nmerge:\n  sync: true\n  method: squash\n"
	files[example.Workflow] += "      plan: { type: string }\n"
	s.Hub.Grant("contents", "write")
	s.Hub.Grant("statuses", "read")
	start := s.Repo.Push(githubtest.DefaultBranch, "Add the benchmarks", files)
	entry := example.Entry(number, "Measure Heron", example.SingleNode, example.MultiNode)
	head := s.Repo.Commit("Measure Heron", githubtest.Files{example.Changelog: files[example.Changelog] + entry}, start)
	pr := s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Measure Heron", Author: Maintainer, Head: head})
	pr.Label(Maintainer, sweepLabel)
	if err := s.Settle(ctx); err != nil {
		return "", err
	}
	s.startRun(example.UsualSpeed).finish("success")
	if err := s.Settle(ctx); err != nil {
		return "", err
	}
	pr.Merge(Maintainer)
	s.Repo.SetBranch(githubtest.DefaultBranch, head)
	err := s.Settle(ctx)
	s.Hub.Advance(24 * time.Hour)
	return head, err
}

// PlayOthers opens a second pull request, untold, so that the pages have a mistake and a running sweep to show.
// Each call of move ends the running jobs. When a run has ended, it pushes a new image for one config, which keeps the other's points.
func (s *Stage) PlayOthers(ctx context.Context) (move func() error, err error) {
	const number = 9
	master := func(pushes int) string {
		return example.Edit(example.Master,
			"[4, 8]", "[4, 8, 16, 64]", "runtime:1.2.0", "runtime:1.4.0", "[1200]", "[300]", "v0.20.0", fmt.Sprint("v0.20.", pushes))
	}
	tip, entry := s.Repo.Tip(githubtest.DefaultBranch), example.Entry(number, "Widen Heron's curves", example.SingleNode, example.MultiNode)
	head := s.Repo.Commit("Widen Heron", githubtest.Files{example.Master: master(0), example.Changelog: s.Repo.File(tip, example.Changelog) + entry}, tip)
	s.Hub.Advance(24 * time.Hour)
	pr := s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Widen Heron's curves", Author: Author, Head: head})
	pr.Label(Maintainer, sweepLabel)
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	run, pushes := s.startRun(example.UsualSpeed), 0
	run.step("success")
	run.step("success")
	return func() error {
		if len(run.waves) > 0 {
			run.step("success")
			return s.Settle(ctx)
		}
		pushes++
		pr.Push("Update the image", githubtest.Files{example.Master: master(pushes)})
		err := s.Settle(ctx)
		run = s.startRun(example.UsualSpeed)
		return err
	}, s.Settle(ctx)
}

// PrintLinks tells where the pages are.
func (s *Stage) PrintLinks(out io.Writer) {
	fmt.Fprint(out, "\n━━ The server stays up until you press Ctrl-C.\n\n")
	for _, check := range group.Unique(s.Repo.Checks("", pull.ReviewCheck), func(check githubtest.Check) string { return check.DetailsURL }) {
		fmt.Fprintf(out, "Pull request %d: %s\n", pull.ParseCheckID(check.ExternalID).Number, check.DetailsURL)
	}
	fmt.Fprintf(out, "Overview: %s/ (any user name, and the password %s)\n", s.URL, s.Config.APIToken)
}

// Local is a change in a repository on this machine.
type Local struct {
	Dir        string
	Base, Head string // SHAs
	// Number is the pull request's, or 0 for any.
	Number int
}

// PlayLocal opens a local change as a pull request, and labels it.
func (s *Stage) PlayLocal(ctx context.Context, out io.Writer, change Local) error {
	if err := s.Repo.Borrow(change.Dir); err != nil {
		return err
	}
	n := s.narrator(out)
	tip := change.Base
	if s.Repo.File(tip, config.Path) == "" {
		fmt.Fprintln(out, "The base has no settings, so the stand-in's default branch gets the example's, with its workflow.")
		files := example.Files()
		tip = s.Repo.Commit("Set sweepgate up", githubtest.Files{config.Path: files[config.Path], example.Workflow: files[example.Workflow]}, tip)
	}
	s.Repo.SetBranch(githubtest.DefaultBranch, tip)
	n.step(ctx, "The change is opened as a pull request.", func() {
		n.pull = s.Repo.Open(githubtest.PullSpec{Number: change.Number, Title: "A local change", Author: Author, Head: change.Head})
	})
	n.step(ctx, "A maintainer applies "+sweepLabel+".", func() { n.pull.Label(Maintainer, sweepLabel) })
	return n.err
}
