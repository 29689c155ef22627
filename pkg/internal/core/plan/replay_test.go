package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// The sample is the first replayedPulls merged pull requests, in the order of this seed, that have several commits and plan a point.
const replaySeed, replayedPulls = 1, 50

// push is one head of a pull request.
type push struct {
	report *review.Report
	points []plan.Point
}

// BenchmarkReplay plans every push of real pull requests, and reports the GPUs dispatched over those of the final heads alone.
func BenchmarkReplay(b *testing.B) {
	dir := os.Getenv("SWEEPGATE_TEST_HISTORY")
	if dir == "" {
		b.Skip("SWEEPGATE_TEST_HISTORY does not name a clone of InferenceX with its pull request refs")
	}
	for b.Loop() {
		total, pushCount := map[string]int{}, 0
		var savings []float64
		replay(b, dir, func(number string, pushes []push) {
			gpus := dispatched(pushes)
			for policy, count := range gpus {
				total[policy] += count
			}
			pushCount, savings = pushCount+len(pushes), append(savings, 100-100*float64(gpus["by-point"])/float64(gpus["by-sweep"]))
			if testing.Verbose() {
				fmt.Println(number, len(pushes), "pushes", gpus)
			}
		})
		for _, policy := range slices.Sorted(maps.Keys(total)) {
			b.ReportMetric(float64(total[policy])/float64(total["final"]), policy)
		}
		slices.Sort(savings)
		b.ReportMetric(float64(pushCount), "pushes")
		b.ReportMetric(float64(total["final"]), "final-GPUs")
		b.ReportMetric(100-100*float64(total["by-point"])/float64(total["by-sweep"]), "%-saved")
		b.ReportMetric(savings[len(savings)/2], "%-saved-median")
	}
}

func replay(b *testing.B, dir string, visit func(number string, pushes []push)) {
	lines := func(args ...string) []string {
		out, _ := exec.CommandContext(b.Context(), "git", append([]string{"-C", dir}, args...)...).Output() // a missing ref gives no lines
		return strings.FieldsFunc(string(out), func(c rune) bool { return c == '\n' })
	}
	git, err := repo.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = git.Close() }()
	merges := lines("log", "--first-parent", "--since=2025-12-15T00:00Z", "--until=2026-08-23T00:00Z", "--format=%H %s", "HEAD", "--", "perf-changelog.yaml")
	rand.New(rand.NewPCG(replaySeed, 0)).Shuffle(len(merges), func(i, j int) { merges[i], merges[j] = merges[j], merges[i] })
	subject, cache, seen := regexp.MustCompile(`^(\w+) .*\(#(\d+)\)$`), review.NewCache(256<<20), map[string]bool{}
	for _, line := range merges {
		match := subject.FindStringSubmatch(line)
		if match == nil || seen[match[2]] {
			continue
		}
		target := match[1] + "^"
		heads := lines("rev-list", "--first-parent", "--reverse", target+"..refs/pull/"+match[2]+"/head")
		if len(heads) < 2 || len(reviewPush(b, git, cache, target, heads[len(heads)-1]).points) == 0 {
			continue
		}
		visit(match[2], group.Map(heads, func(head string) push { return reviewPush(b, git, cache, target, head) }))
		if seen[match[2]] = true; len(seen) == replayedPulls {
			return
		}
	}
	b.Fatalf("the history has only %d such pull requests", len(seen))
}

func reviewPush(b *testing.B, git *repo.Git, cache *review.Cache, target, head string) push {
	in := review.Input{Settings: config.Default(), Cache: cache}
	in.Settings.Rules = map[string]config.Level{}
	for _, id := range review.RuleIDs() {
		in.Settings.Rules[id] = config.Off // findings have no say in the plan
	}
	base, err := git.MergeBase(b.Context(), target, head)
	if err == nil {
		in.Base, err = git.Commit(b.Context(), base)
	}
	if err == nil {
		in.Head, err = git.Commit(b.Context(), head)
	}
	var report *review.Report
	if err == nil {
		report, err = review.Run(b.Context(), in)
	}
	if err != nil {
		b.Fatal(err)
	}
	if report.Partial {
		return push{report: report}
	}
	return push{report, plan.Of(report).Points(plan.Options{})}
}

func gpusOf(jobs ...plan.Job) (sum int) {
	for _, job := range jobs {
		_, gpus := job.Needs()
		sum += gpus
	}
	return sum
}

func idOf(point plan.Point) plan.ID { return point.ID }

func unmeasured(points []plan.Point, measured map[plan.ID]bool) []plan.Job {
	return plan.Jobs(group.Filter(points, func(point plan.Point) bool { return !measured[point.ID] }))
}

// dispatched returns the GPUs that each policy sends. Those that by-point sends in vain are also counted by their cause.
func dispatched(pushes []push) map[string]int {
	final := pushes[len(pushes)-1]
	gpus := map[string]int{"final": gpusOf(plan.Jobs(final.points)...)}
	swept, measured := map[string]bool{}, map[plan.ID]bool{}
	for _, one := range pushes {
		whole := gpusOf(plan.Jobs(one.points)...)
		if gpus["each-push"] += whole; !swept[one.report.SweepKey] {
			gpus["by-sweep"] += whole
		}
		swept[one.report.SweepKey] = true
		for _, job := range unmeasured(one.points, measured) {
			gpus["by-point"] += gpusOf(job)
			gpus[wasteCause(one, job.Points[0], final)] += gpusOf(job)
		}
		maps.Copy(measured, group.Set(one.points, idOf))
	}
	for name, oneFails := range map[string]bool{"one-fails": true, "all-fail": false} {
		gpus["failed-first/"+name], gpus["plain-canary/"+name] = withFailures(pushes, oneFails, true), withFailures(pushes, oneFails, false)
	}
	return gpus
}

// wasteCause names the first way in which a measured point differs from the final head's point in its slot.
func wasteCause(at push, point plan.Point, final push) string {
	cause := "waste/dropped"
	for _, last := range final.points {
		switch {
		case last.ID == point.ID:
			return "used"
		case last.ID.Slot() != point.ID.Slot():
		case last.Point.ID() != point.Point.ID():
			cause = "waste/settings"
		case final.report.InputsOf(last.Point).Own != at.report.InputsOf(point.Point).Own:
			cause = "waste/own-files"
		default:
			cause = "waste/other-files"
		}
	}
	return cause
}

// withFailures is reuse by point behind a canary. The history has no outcomes, so it assumes that a push which changes points
// mends a failure: of all the jobs that it changes, or of one. That one is the job that failed before, or else one drawn by lot.
func withFailures(pushes []push, oneFails, failedFirst bool) (gpus int) {
	measured, failedSlots, lot := map[plan.ID]bool{}, map[string]bool{}, rand.New(rand.NewPCG(replaySeed, 0))
	pushes = slices.CompactFunc(group.Filter(pushes, func(one push) bool { return len(one.points) > 0 }), func(a, b push) bool {
		return maps.Equal(group.Set(a.points, idOf), group.Set(b.points, idOf))
	})
	for i, one := range pushes {
		jobs, next := unmeasured(one.points, measured), group.Set(pushes[min(i+1, len(pushes)-1)].points, idOf)
		failing := group.Filter(jobs, func(job plan.Job) bool { return !next[job.Points[0].ID] })
		if again := slices.IndexFunc(failing, func(job plan.Job) bool { return failedSlots[job.Points[0].ID.Slot()] }); oneFails && len(failing) > 0 {
			if again < 0 {
				again = lot.IntN(len(failing))
			}
			failing = failing[again : again+1]
		}
		fails := group.Set(failing, func(job plan.Job) string { return job.ID })
		run, rest := plan.SplitCanary(jobs, map[bool]map[string]bool{true: failedSlots}[failedFirst])
		if !slices.ContainsFunc(run, func(job plan.Job) bool { return fails[job.ID] }) {
			run = append(run, rest...)
		}
		gpus += gpusOf(run...)
		for _, job := range run {
			for _, point := range job.Points {
				measured[point.ID], failedSlots[point.ID.Slot()] = !fails[job.ID], fails[job.ID]
			}
		}
	}
	return gpus
}
