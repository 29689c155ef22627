package signoff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

type files = map[string]string

const codeOwner = "code-owner"

func bump() files { return example.Bump(8, "v0.21.0") }

// reviewed lays changes over the example, one after the other.
func reviewed(t *testing.T, changes ...files) approval.Version {
	t.Helper()
	head := example.Files()
	for _, change := range changes {
		maps.Copy(head, change)
	}
	v := approval.Version{Base: example.Commit("base", example.Files()), Head: example.Commit("head", head)}
	var err error
	if v.Report, err = review.Run(t.Context(), review.Input{Base: v.Base, Head: v.Head, Settings: config.Default(), PR: 8}); err != nil {
		t.Fatal(err)
	}
	return v
}

// signedBy returns a writer's complete checklist for the head.
func signedBy(login string) Signer {
	checklist, _ := exampleTemplate().read(pull.Comment{Author: login, Body: example.SignOff("Recipe: " + example.RecipePage)}, phrase)
	return Signer{Checklist: checklist, Access: pull.WriteAccess, Covers: "head", Teams: map[string]bool{"example/maintainers": login == "maintainer"}}
}

// passing returns the facts of a version that passed a full sweep, and that its code owner signed.
func passing(v approval.Version) Facts {
	settings := config.Default()
	settings.Sweep.Workflow = "sweep.yml"
	return Facts{
		Pull: pull.PullRequest{Author: "contributor", Head: "head"}, Settings: settings,
		Template: exampleTemplate(), Owners: parseOwners([]byte(example.Files()[example.Owners])),
		Report: v.Report, Changed: repo.Changed(v.Base, v.Head), Commits: []string{"head"},
		PipelineFolder: ".github/workflows/", Signers: []Signer{signedBy(codeOwner)},
		Sweeps: sweep.State{Sweeps: []sweep.Sweep{{
			Origin:   sweep.Origin{Head: "head", LabelsKnown: true},
			Work:     sweep.Work{Covers: "head"},
			Progress: sweep.Progress{RunID: 1, Outcome: sweep.Passed, Attempts: []evidence.Attempt{{Number: 1, Jobs: 7, Done: 7, Passed: 7, Evals: 1, EvalsPassed: 1}}},
		}}},
	}
}

// decide first assesses the sweeps, by their jobs' status.
func decide(f Facts) Result {
	f.Sweep = sweep.Describe(f.Sweeps, sweep.Facts{
		Pull: f.Pull, Review: sweep.ReviewOf(f.Report, example.Commit("head", nil), f.Commits), Results: results.Judge{Settings: config.Results{Enabled: new(false)}},
	})
	return Decide(f)
}

// expect checks the verdict, and what one criterion of the deciding sign-off says.
func expect(t *testing.T, f Facts, verdict Verdict, id, says string) {
	t.Helper()
	result := decide(f)
	criteria := result.SignOffs[0].Criteria
	c := criteria[slices.IndexFunc(criteria, func(c Criterion) bool { return c.ID == id })]
	if result.Verdict != verdict || (c.Status == Fails) != (verdict == Rejected) || !strings.Contains(fmt.Sprint(c.Text, c.Evidence), says) {
		t.Errorf("got %s with %+v, want %s with %q", result.Verdict, criteria, verdict, says)
	}
}

func TestWhoMaySign(t *testing.T) {
	for login, c := range map[string]struct {
		access pull.Access
		says   string
	}{
		"contributor": {pull.WriteAccess, "is the author"},
		"triager":     {pull.ReadAccess, "no write access"},
		"admin":       {pull.AdminAccess, "needs `@code-owner`"},
		"maintainer":  {pull.WriteAccess, "`configs/example-master.yaml` needs `@code-owner`"},
	} {
		t.Run(login, func(t *testing.T) {
			facts, signer := passing(reviewed(t, bump())), signedBy(login)
			signer.Access = c.access
			facts.Signers = []Signer{signer}
			expect(t, facts, Rejected, "owners", c.says)

			facts.Signers = append(facts.Signers, signedBy(codeOwner))
			expect(t, facts, Passed, "owners", "every changed path has an owner's sign-off")
		})
	}
}

func TestOnlyAFullSweepCounts(t *testing.T) {
	for name, c := range map[string]struct {
		request                 sweep.Request
		followed, labelsUnknown bool
		more                    files
		verdict                 Verdict
		says                    string
	}{
		"full":                          {verdict: Passed, says: "A full sweep passed"},
		"trimmed":                       {request: sweep.Request{Mode: config.Mode{Trim: true}}, verdict: Rejected, says: "it is trimmed"},
		"fast, with no agentic point":   {request: sweep.Request{Modifiers: []config.Modifier{config.AgentXFast}}, verdict: Passed, says: "A full sweep passed"},
		"only evals":                    {request: sweep.Request{Modifiers: []config.Modifier{config.EvalsOnly}}, verdict: Rejected, says: "cuts it down"},
		"with a new workflow":           {more: files{".github/workflows/own.yml": "on: push\n"}, verdict: Passed, says: "A full sweep passed"},
		"followed":                      {followed: true, verdict: Passed, says: "1 of 1 passed"},
		"followed, with a new workflow": {followed: true, more: files{".github/workflows/own.yml": "on: push\n"}, verdict: Rejected, says: "own version of"},
		"followed, labelled later":      {followed: true, labelsUnknown: true, verdict: Rejected, says: "were not recorded"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := passing(reviewed(t, bump(), c.more))
			s := &facts.Sweeps.Sweeps[0]
			s.Request, s.External, s.LabelsKnown = c.request, c.followed, !c.labelsUnknown
			expect(t, facts, c.verdict, "sweep", c.says)
		})
	}
}

func TestWhichPushesASignOffOutlives(t *testing.T) {
	reworded := example.Files()[example.Changelog] + example.Entry(8, "Other words", example.SingleNode)
	owners := parseOwners([]byte(example.Files()[example.Owners] + "MODELS.md @code-owner\n"))
	signed := reviewed(t, bump())
	for name, c := range map[string]struct {
		push  files
		stale string
	}{
		"docs":     {files{"README.md": "Better.\n"}, ""},
		"wording":  {files{example.Changelog: reworded}, ""},
		"a script": {files{example.Script: example.Edit(example.Script, "fp8", "auto")}, example.Script},
		"an unswept config": {files{example.Master: strings.Replace(bump()[example.Master], "runtime:1.2.0", "runtime:1.4.0", 1)},
			"the matrix diff of `" + example.MultiNode},
		"an option":        {files{example.Changelog: reworded + "  scenario-type: [fixed-seq-len]\n"}, "the entries or their options"},
		"an owned comment": {files{example.Master: bump()[example.Master] + "# sweepgate:ignore image-origin why not\n"}, example.Master},
		"an owned page":    {files{"MODELS.md": "Heron is retired.\n"}, "MODELS.md"},
		"a waiver":         {files{"docs/waiver/8.md": "Patched.\n"}, "docs/waiver/8.md"},
	} {
		t.Run(name, func(t *testing.T) {
			want := Stale
			if c.stale == "" {
				want = Passed
			}
			// A harmless push after it makes no difference.
			for _, later := range []files{nil, {"README.md": "More.\n"}} {
				now := reviewed(t, bump(), c.push, later)
				changes, err := Changes(t.Context(), signed, now, "", owners)
				if err != nil || !strings.Contains(strings.Join(changes, "; "), c.stale) {
					t.Errorf("got %q, %v; want %q", changes, err, c.stale)
				}
				facts := passing(now)
				facts.Owners, facts.Signers[0].Covers, facts.Signers[0].Changes = owners, "signed", changes
				if got := decide(facts); got.Verdict != want {
					t.Errorf("got %+v, want it %s", got, want)
				}
			}
		})
	}
}

func TestAnUnreadableRecipePullRequestThatCouldDecideIsNotVerified(t *testing.T) {
	const recipe, engine = "vllm-project/recipes#1", "vllm-project/vllm#1"
	facts := passing(reviewed(t, bump()))
	facts.Settings.SignOff.RecipeRepos = []string{"vllm-project/recipes", "vllm-project/vllm"}
	facts.RecipePulls = map[RecipePull]PullState{{"vllm-project/recipes", 2}: Merged, {"vllm-project/recipes", 3}: Open, {"vllm-project/vllm", 3}: Open}
	for links, want := range map[string]Status{
		recipe:                             Unknown,
		recipe + " " + example.RecipePage:  Unknown,
		recipe + " vllm-project/recipes#2": Unknown,
		recipe + " vllm-project/recipes#3": Fails,
		engine + " vllm-project/vllm#3":    Unknown,
		engine + " " + example.RecipePage:  Warns,
	} {
		if got := facts.checkRecipe([]Signer{signerOf(facts.Template, example.SignOff("Recipe: "+links))}); got.Status != want {
			t.Errorf("%s: got %+v, want %s", links, got, want)
		}
	}
}

func TestAFailedSweepKeepsItsReleasedKeyWhateverItsResultsSay(t *testing.T) {
	const released = "1f0dd61cfb89"
	facts := passing(reviewed(t, bump()))
	failed := &facts.Sweeps.Sweeps[0]
	failed.Outcome, failed.Results = sweep.Failed, sweep.ResultsFailed
	for _, line := range []string{"", "5 of 6 points", "1 curve slower; 5 of 6 points"} {
		facts.ResultsLine = line
		expect(t, facts, Rejected, "sweep", line)
		if key := decide(facts).SignOffs[0].Key(); key != released {
			t.Errorf("with %q, the key is %s", line, key)
		}
	}
}
