package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

const sweepLabel = "full-sweep-fail-fast"

func (s *Stage) narrator(out io.Writer) *narrator {
	fmt.Fprintln(out, "This is the real sweepgate server, on SQLite, talking to a local stand-in for GitHub.")
	return &narrator{stage: s, out: out, told: map[string]string{}}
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
	n.skipRuns()
	entry := example.Entry(number, "Retune Heron for higher concurrency", example.SingleNode, example.MultiNode)
	master := func(lastConc string) string {
		return example.Edit(example.Master, "conc-list: [4, 8]", "conc-list: [4, 8, 16]", "runtime:1.2.0", "runtime:1.3.0", "[1200]", lastConc)
	}

	n.step(ctx, "A contributor opens a pull request, with a misplaced entry and a pasted concurrency label.", func() {
		head := s.Repo.Commit("Retune Heron", githubtest.Files{example.Master: master("[300]"), example.Changelog: entry[1:] + "\n" + history}, base)
		n.pull = s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Retune Heron", Author: Author, Head: head})
	})
	n.step(ctx, "The contributor pushes a fix for both.", func() {
		n.pull.Push("Fix the label and the entry", githubtest.Files{example.Master: master("[1400]"), example.Changelog: history + entry})
	})
	n.step(ctx, "A maintainer applies "+sweepLabel+".", func() { n.pull.Label(Maintainer, sweepLabel) })
	runs := s.Repo.Runs()[1:]
	if n.err != nil || len(runs) != 1 {
		return errors.Join(n.err, fmt.Errorf("the label started %d runs", len(runs)))
	}
	n.step(ctx, "The contributor pushes a docs fix. The sweep goes on.", func() {
		n.pull.Push("Mend a typo", githubtest.Files{"README.md": "# Benchmarks\n"})
	})
	jobs := exampleJobs()
	n.step(ctx, "A node dies under the last job. sweepgate reads its log and reruns it.", func() {
		attempt := slices.Clone(jobs)
		dead := &attempt[len(attempt)-1]
		dead.Conclusion, dead.Log = "failure", "Loading weights\nsrun: error: Node failure on gb200-01\nsrun: Job step aborted\n"
		runs[0].Finish("failure", attempt...)
	})
	n.step(ctx, "The rerun passes. sweepgate reads its results, and holds them against the plan, the floors and the last merged sweep.", func() {
		upload(runs[0], master("[1400]"), func(point matrix.Point) float64 {
			if point.Row.MultiNode() {
				return 0.97 - 0.035*math.Log2(float64(point.Conc)/8) // the new image is slower, and more so under load
			}
			return 1.01
		})
		runs[0].Finish("success", jobs[len(jobs)-1])
	})
	n.step(ctx, "A code owner signs off.", func() { n.pull.Say(pull.ReviewBody, CodeOwner, example.SignOff("Recipe: "+example.RecipePage)) })
	n.step(ctx, "Another change lands on main, and appends its entry at the same place.", func() {
		s.Repo.Push(githubtest.DefaultBranch, "Measure Heron again", githubtest.Files{
			example.Master:    "# One config for each model, GPU and engine.\n" + s.Repo.File(base, example.Master),
			example.Changelog: history + example.Entry(6, "Measure Heron after the driver update", example.SingleNode),
		})
	})
	n.step(ctx, "A maintainer comments /sweep sync. The sweep and the sign-off are kept.", func() { n.pull.Comment(Maintainer, "/sweep sync") })
	n.step(ctx, "The maintainer comments /sweep merge.", func() { n.pull.Comment(Maintainer, "/sweep merge") })
	if n.err == nil && !n.pull.Merged() {
		return errors.New("the pull request was not merged")
	}
	return n.err
}

// playHistory gives the repository a merged sweep, untold, to be the baseline. It returns the default branch's tip.
func (s *Stage) playHistory(ctx context.Context) (string, error) {
	const number = 7
	files := example.Files()
	files[config.Path] += "results:\n  enabled: true\nmerge:\n  sync: true\n  method: squash\n"
	s.Hub.Grant("contents", "write")
	s.Hub.Grant("statuses", "read")
	start := s.Repo.Push(githubtest.DefaultBranch, "Add the benchmarks", files)
	head := s.Repo.Commit("Measure Heron", githubtest.Files{example.Changelog: files[example.Changelog] + example.Entry(number, "Measure Heron", example.SingleNode, example.MultiNode)}, start)
	pr := s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Measure Heron", Author: Author, Head: head})
	pr.Label(Maintainer, sweepLabel)
	if err := s.Settle(ctx); err != nil {
		return "", err
	}
	for _, run := range s.Repo.Runs() {
		upload(run, files[example.Master], example.UsualSpeed)
		run.Finish("success", exampleJobs()...)
	}
	if err := s.Settle(ctx); err != nil {
		return "", err
	}
	pr.Merge(Maintainer)
	s.Repo.SetBranch(githubtest.DefaultBranch, head)
	return head, s.Settle(ctx)
}

func upload(run *githubtest.Run, master string, speed func(matrix.Point) float64) {
	run.Upload(example.BenchmarkArtifact, githubtest.Files{"agg_bmk.json": example.Rows(master, speed, example.SingleNode, example.MultiNode)})
	run.Upload(example.EvalArtifact, githubtest.Files{"agg_eval_all.json": example.Evals(0.951, 0.954)})
}

// exampleJobs are the jobs of the example's sweep, all passed.
func exampleJobs() []githubtest.Job {
	var jobs []githubtest.Job
	add := func(kind, name, runner string, minutes time.Duration) {
		jobs = append(jobs, githubtest.Job{Name: kind + " / " + name, Conclusion: "success", Runner: runner + "-01", Label: runner, Duration: minutes * time.Minute})
	}
	add("canary", example.SingleNode+" tp4 c4", "h200", 20)
	for _, point := range []string{"tp4 c8", "tp4 c16", "tp4 c32", "tp8 c4", "tp8 c8", "tp8 c16"} {
		add("single-node", example.SingleNode+" "+point, "h200", 20)
	}
	add("single-node eval", example.SingleNode+" tp4 c32", "h200", 10)
	for _, conc := range []string{"c24", "c300", "c1400"} {
		add("multi-node", example.MultiNode+" "+conc, "gb200", 75)
	}
	return jobs
}

// PlayOthers opens a second pull request, untold, so that the pages have a mistake and a running sweep to show.
func (s *Stage) PlayOthers(ctx context.Context) error {
	const number = 9
	head := s.Repo.Commit("Widen Heron", githubtest.Files{
		example.Master:    example.Edit(example.Master, "conc-list: [4, 8]", "conc-list: [4, 8, 16, 64]", "runtime:1.2.0", "runtime:1.4.0", "[1200]", "[300]"),
		example.Changelog: s.Repo.File(s.Repo.Tip(githubtest.DefaultBranch), example.Changelog) + example.Entry(number, "Widen Heron's curves", example.SingleNode, example.MultiNode),
	}, s.Repo.Tip(githubtest.DefaultBranch))
	s.Repo.Open(githubtest.PullSpec{Number: number, Title: "Widen Heron's curves", Author: Author, Head: head}).Label(Maintainer, sweepLabel)
	if err := s.Settle(ctx); err != nil {
		return err
	}
	runs := s.Repo.Runs()
	runs[len(runs)-1].Report(exampleJobs()[:4]...)
	return s.Settle(ctx)
}

// PrintLinks tells where the pages are.
func (s *Stage) PrintLinks(out io.Writer) {
	fmt.Fprint(out, "\n━━ The server stays up until you press Ctrl-C.\n\n")
	printed := map[string]bool{}
	for _, check := range s.Repo.Checks("", pull.ReviewCheck) {
		if !printed[check.DetailsURL] {
			printed[check.DetailsURL] = true
			fmt.Fprintf(out, "Pull request %d: %s\n", pull.ParseCheckID(check.ExternalID).Number, check.DetailsURL)
		}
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
