package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

func pastedLabel() files {
	return files{
		example.Master:    example.Edit(example.Master, "[1200]", "[300]"),
		example.Changelog: example.Files()[example.Changelog] + example.Entry(8, "Retune", example.MultiNode),
	}
}

func TestAFindingIsPostedOnceAndThenMarkedFixed(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(pastedLabel())
	pr.shows(reviewCheck, "success", "1 warning")
	if notes := pr.Check(reviewCheck).Output.Annotations; len(notes) != 2 || notes[1].Level != "notice" || notes[0].Line != 37 || notes[0].Level != "warning" {
		t.Errorf("annotations: %+v", notes)
	}
	for _, step := range []struct {
		master, says string
	}{
		{"# moved\n" + pastedLabel()[example.Master], "line 35"},
		{"a: [\n", "⚠️ **duplicate-concurrency**"}, // unseen is not fixed
		{example.Edit(example.Master, "[1200]", "[1400]"), "✅ Fixed in"},
		{pastedLabel()[example.Master], "-->\n⚠️ **duplicate-concurrency**"},
	} {
		pr.push(files{example.Master: step.master})
		inline := slices.DeleteFunc(pr.posted(pull.Inline), func(c githubtest.Comment) bool { return !strings.Contains(c.Body, "duplicate-concurrency") })
		if len(inline) != 1 || inline[0].Line != 37 {
			t.Fatalf("inline comments: %+v", inline)
		}
		contains(t, inline[0].Body, step.says)
	}
	pr.says("1 warning")
}

func TestAnErrorFailsTheCheck(t *testing.T) {
	pr := newWorld(t, nil).open(unknownKey())
	pr.shows(reviewCheck, "failure", "changelog-key")
	pr.says("❌", "Fix the errors and push")
	pr.push(bump())
	pr.shows(reviewCheck, "success")
	pr.says("image `vllm/vllm-openai:v0.20.0` → `vllm/vllm-openai:v0.21.0` on 6 points",
		"not a subset", "| `h200` | 6 | 32 | 8 |", "applies `full-sweep-fail-fast`")
}

func TestAFindingOutsideTheDiffGoesIntoTheSummary(t *testing.T) {
	pr := newWorld(t, nil).open(files{example.Master: example.Edit(example.Master, "  disagg: true\n", "")})
	pr.says("changelog-missing")
	if reviews := pr.posted(pull.ReviewBody); len(reviews) > 0 {
		t.Errorf("reviews: %+v", reviews)
	}
}

func TestARefusedReviewLosesNoFinding(t *testing.T) {
	w := newWorld(t, nil)
	w.failNext(99, "POST /reviews", githubtest.Fault{Status: http.StatusUnprocessableEntity})
	pr := w.open(pastedLabel())
	pr.poke()
	pr.says("duplicate-concurrency")
	if tries := w.count("POST /reviews"); tries != 1 {
		t.Errorf("%d tries", tries)
	}
}

func TestAnUnrelatedChangeGetsAPassingCheckAndNoComment(t *testing.T) {
	pr := newWorld(t, nil).open(files{"README.md": "text"})
	pr.shows(reviewCheck, "success", "Nothing to review")
	pr.shows(sweepCheck, "success", "Nothing to run")
	if comments := pr.posted(pull.Conversation); len(comments) > 0 {
		t.Errorf("comments: %+v", comments)
	}
}

func TestADeliveryThatChangesNothingWritesNothing(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(pastedLabel())
	pr.label(maintainer, fullSweep)
	if calls := slices.DeleteFunc(w.callsDuring(pr.poke), func(c githubtest.Call) bool { return c.Status == http.StatusNotModified }); len(calls) > 1 {
		t.Errorf("beside reading the pull request: %+v", calls)
	}
}

func TestAStaleBranchIsComparedWithItsMergeBase(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(bump())
	w.Repo.Push(main, "Another change", files{example.Changelog: example.Files()[example.Changelog] + example.Entry(7, "Other", example.MultiNode)})
	pr.push(files{"README.md": "text"})
	pr.shows(reviewCheck, "success", "Merge conflict")
}

func TestLargeFilesTreesAndConversations(t *testing.T) {
	history := example.Files()[example.Changelog] + strings.Repeat(example.Entry(6, strings.Repeat("long ", 200), example.MultiNode), 1100)
	w := newWorld(t, files{example.Changelog: history})
	w.Hub.Configure(func(o *githubtest.Options) { o.TreeLimit = 3 })
	pr := w.open(files{"README.md": "text"})
	w.unheard(func() {
		for range 100 {
			pr.Comment(author, "<!-- sweepgate:summary -->\nNot ours")
		}
	})
	pr.poke() // the first page is now full, and the summary will start the second
	pr.push(with(bump(), files{example.Changelog: history + example.Entry(8, "Update", example.SingleNode)}))
	pr.poke()
	pr.says("1 new entry, appended")
}

func TestHugeChangesStayWithinGitHubsLimits(t *testing.T) {
	var base, broken strings.Builder
	for i := range 1500 {
		const form = "config-%d-%s: {image: vllm/a:1, model: m, runner: h200, multinode: true, scenarios: {agentic-coding: [{search-space: " +
			"[{tp: %d, conc-list: [1, 2, 4, 8]}]}]}}\n"
		fmt.Fprintf(&base, form, i, strings.Repeat("并", 60), 8)
		if i < 120 {
			fmt.Fprintf(&broken, form, i, strings.Repeat("并", 60), 0)
		}
	}
	w := newWorld(t, files{"configs/big-master.yaml": base.String()})
	pr := w.open(files{"configs/big-master.yaml": broken.String()})
	pr.says("120 errors", "6,000 removed", "more configs", "**Next:**")
	pr.poke()
	if notes, inline := pr.Check(reviewCheck).Output.Annotations, pr.posted(pull.Inline); len(notes) != 122 || len(inline) != 30 {
		t.Errorf("%d annotations, %d inline comments", len(notes), len(inline))
	}
}

func TestTextFromAPullRequestStaysText(t *testing.T) {
	const hostile = "x` @everyone | <!-- sweepgate:summary --> </details>\n# [a](http://b) \\"
	quoted := fmt.Sprintf("%q", hostile)
	pr := newWorld(t, nil).open(files{
		example.Master:     example.Edit(example.Master, example.SingleNode, quoted, "runner: h200", "runner: "+quoted, "vllm/vllm-openai:v0.20.0", quoted),
		example.Changelog:  example.Files()[example.Changelog] + example.Entry(8, hostile, quoted, `"@nobody"`),
		"@team [x](y).txt": "<<<<<<< @everyone\n",
	})
	for _, comment := range append(pr.posted(pull.Conversation), pr.posted(pull.Inline)...) {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(comment.Body, "")
		if strings.ContainsAny(prose, "@`") || strings.Contains(prose, "http://b") || strings.Count(comment.Body, "<!--") != 1 {
			t.Errorf("text escaped in:\n%s", comment.Body)
		}
	}
	pr.says("| `x' @everyone \\| <")
}

func TestSettingsComeFromTheDefaultBranch(t *testing.T) {
	w := newWorld(t, nil)
	relaxed := files{config.Path: "rules:\n  changelog-position: off\n"}
	pr := w.open(with(misplaced(), relaxed))
	pr.shows(reviewCheck, "failure")
	w.do(func() { w.Repo.Push(main, "Relax", relaxed) })
	pr.shows(reviewCheck, "success")
}

func TestAMistakeInTheSettingsFailsTheCheckButNotItsRepair(t *testing.T) {
	w := newWorld(t, files{config.Path: "sweep:\n  workflow: sweep.yml\n  draft: true\n"})
	pr := w.open(bump())
	pr.label(maintainer, fullSweep)
	pr.shows(reviewCheck, "failure", ".github/sweepgate.yaml:3", "Did you mean `drafts`?")
	pr.says(".github/sweepgate.yaml:3")
	w.runs()
	w.open(sweepSettings(), func(spec *githubtest.PullSpec) { spec.Number = 9 }).shows(reviewCheck, "success")
	w.do(func() { w.Repo.Push(main, "Repair", sweepSettings()) })
	w.runs("running")
}

func TestOnlyServedBranchesAreReviewed(t *testing.T) {
	w := newWorld(t, files{config.Path: "branches: [release]\n"})
	w.Repo.SetBranch("release", w.Repo.Tip(main))
	w.Repo.SetBranch("scratch", w.Repo.Tip(main))
	pr := w.open(bump(), func(spec *githubtest.PullSpec) { spec.Target = "scratch" })
	pr.shows(reviewCheck, "")
	w.do(func() { pr.Retarget("release") })
	pr.shows(reviewCheck, "success")
}

func TestAReviewThatCannotBeMadeSaysWhyAndRecovers(t *testing.T) {
	w := newWorld(t, nil)
	w.failNext(9999, "GET /compare/", githubtest.Fault{Status: http.StatusInternalServerError})
	pr := request{w.Repo.Open(githubtest.PullSpec{Number: 8, Author: author, Head: w.Repo.Commit("Bump", bump(), w.Repo.Tip(main))}), w}
	w.eventually("the check says why", func() bool { return pr.Check(reviewCheck).ID != 0 })
	pr.shows(reviewCheck, "failure", "could not be made", "GitHub answered 500")
	w.failNext(0, "", githubtest.Fault{})
	pr.say(maintainer, "/sweep recheck")
	pr.shows(reviewCheck, "success")
}

func TestLostRepliesPostNothingTwice(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"POST /issues/8/comments", "POST /reviews", "POST /check-runs"} {
		t.Run(call, func(t *testing.T) {
			w := newWorld(t, nil)
			w.failNext(1, call, githubtest.Fault{Drop: true, AfterEffect: true})
			pr := w.open(pastedLabel())
			pr.says("1 warning")
			if reviews, checks := pr.posted(pull.ReviewBody), w.Repo.Checks("", reviewCheck); len(reviews) != 1 || len(checks) != 1 {
				t.Errorf("%d reviews, %d checks", len(reviews), len(checks))
			}
		})
	}
}

func TestARevokedTokenIsReplaced(t *testing.T) {
	w := newWorld(t, nil)
	pr := w.open(misplaced())
	w.Hub.RevokeTokens()
	pr.push(bump())
	pr.shows(reviewCheck, "success")
}

func TestAnAcknowledgedDeliveryOutlivesARestart(t *testing.T) {
	w := newWorld(t, nil)
	w.failNext(9999, "GET /pulls/8", githubtest.Fault{Status: http.StatusBadGateway})
	pr := request{w.Repo.Open(githubtest.PullSpec{Number: 8, Author: author, Head: w.Repo.Commit("Bump", bump(), w.Repo.Tip(main)), Fork: true}), w}
	pr.Label(maintainer, fullSweep)
	w.must(w.Stop())
	w.failNext(0, "", githubtest.Fault{})
	w.do(w.start)
	w.runs("running")
}

func TestACertainFixComesAsASuggestion(t *testing.T) {
	pr := newWorld(t, nil).open(example.Bump(7, "v0.21.0"))
	contains(t, pr.posted(pull.Inline)[0].Body, "```suggestion\n  pr-link: "+pr.WebURL()+"\n```")
}

func TestWorkloadsAreComparedWithTheOfficialRecipes(t *testing.T) {
	w := newWorld(t, files{config.Path: "recipes: upstream/recipes\n", example.Master: githubtest.Deleted, example.Changelog: githubtest.Deleted})
	workload := func(args string) files {
		return files{"workloads/a.yaml": "gpu: H200\nvllm: {model: o/m, serve_args: '" + args + "'}\n"}
	}
	pr := w.open(workload("--a"))
	pr.shows(reviewCheck, "success", "could not be read")

	recipes, err := w.Hub.NewRepo("upstream", "recipes")
	w.must(err)
	recipes.SetBranch(main, recipes.Commit("Start", files{"taxonomy.yaml": "", "models/o/m.yaml": "model: {base_args: [--a, --b]}"}))
	pr.poke()
	pr.says("Missing: `--b`.", "Matching: `--a`.")
	for _, call := range w.callsDuring(func() { pr.Push("More", workload("--a --b")) }) {
		if strings.Contains(call.Path, "/upstream/") {
			t.Errorf("not cached: %s", call.Path)
		}
	}
	if strings.Contains(pr.summary(), "Matrix") {
		t.Error(pr.summary())
	}
}
