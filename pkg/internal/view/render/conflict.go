package render

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const maxConflictsListed = 10

// Target is the branch that a change is aimed at, and how its author can merge it in.
type Target struct {
	Name string
	// Fetch holds the arguments of git fetch, or is nil if there is nothing to fetch.
	Fetch []string
	// Rev names the branch's tip after the fetch.
	Rev string
	// PR is the pull request's number, or 0 when it is not known.
	PR int
	// CanSync is true where /sweep sync may write to the pull request's branch.
	CanSync bool
	// WillSync is true where an order to merge is in line, and is synced at its turn.
	WillSync bool
	// OwnWorkflow is true where the repository's own workflow starts the sweep.
	OwnWorkflow bool
}

// BranchAt is a branch of a remote, which is a name or an address.
func BranchAt(remote, branch string, pr int) Target {
	ref := branch
	if strings.IndexAny(branch, "-+") == 0 { // git would take it for an option, or a forced update
		ref = "refs/heads/" + branch
	}
	return Target{Name: branch, Fetch: []string{remote, ref}, Rev: "FETCH_HEAD", PR: pr}
}

// mergeCommands stop short of the commit.
func (t Target) mergeCommands() []string {
	merge := "git merge --no-commit " + shellWords(t.Rev)
	if t.Fetch == nil {
		return []string{merge}
	}
	return []string{"git fetch " + shellWords(t.Fetch...), merge}
}

// fixCommand names its base, as a fetch by address moves no remote branch.
func (t Target) fixCommand() string {
	command := "sweepgate fix"
	if t.PR > 0 {
		command += fmt.Sprintf(" --pr %d", t.PR)
	}
	return command + " --base " + shellWords(t.Rev)
}

// shellWords writes no backtick, so that a command stays inside its code span.
func shellWords(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		word, _ := syntax.Quote(printable(text), syntax.LangBash) // it refuses only a zero byte
		if strings.Contains(word, "`") {
			word = "$'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", `\x60`).Replace(printable(text)) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// step is a clause, and the commands that complete it.
type step struct {
	text     string
	commands []string
}

type cure []step

const onTheBranch = "On the change's branch, run"

func (c cure) write(form func(step) string, separator string) string {
	texts := make([]string, len(c))
	for i, one := range c {
		texts[i] = one.text
		if one.commands != nil {
			texts[i] = form(one)
		}
	}
	return strings.Join(texts, separator)
}

func (c cure) markdown() string {
	return c.write(func(s step) string { return s.text + ":\n\n```sh\n" + strings.Join(s.commands, "\n") + "\n```" }, "\n\n")
}

func (c cure) terminal() string {
	return c.write(func(s step) string { return s.text + ":\n  " + strings.Join(s.commands, "\n  ") }, "\n")
}

func (c cure) prose() string {
	return c.write(func(s step) string { return s.text + " `" + strings.Join(s.commands, "`, then `") + "`." }, " ")
}

// LocalSync gives, in Markdown, the commands that merge the target branch into a
// pull request and mend its changelog. repoURL is the target's repository.
func LocalSync(number int, repoURL, target string) string {
	t := BranchAt(repoURL, target, number)
	return cure{
		{onTheBranch, append(t.mergeCommands(), t.fixCommand())},
		{"Resolve any other conflict by hand, and run", []string{"git commit --all --no-edit", "git push"}},
	}.markdown()
}

// Conflicts reports whether the change conflicts with its target.
func (v View) Conflicts() bool { return len(v.Report.Conflicts) > 0 }

func (v View) onlyChangelogConflicts() bool {
	return slices.Equal(v.Report.Conflicts, []string{v.Report.Changelog.Path})
}

// OffersSync reports whether /sweep sync would resolve a conflict.
func (v View) OffersSync() bool {
	return v.Target.CanSync && !v.Target.WillSync && v.onlyChangelogConflicts()
}

func (v View) cure() cure {
	if v.Target.WillSync {
		return cure{{text: "sweepgate resolves it before the merge."}}
	}
	if v.OffersSync() {
		return cure{{text: "To resolve it, someone with write access comments `/sweep sync`."}}
	}
	start, end := v.Target.mergeCommands(), []string{"git commit --no-edit", "git push"}
	byHand := "Resolve the conflicts by hand, `git add` those files, and run"
	if changelog := v.Report.Changelog.Path; slices.Contains(v.Report.Conflicts, changelog) {
		// Git refuses the commit until the file is added. ":/" is the top of the working tree.
		start = append(start, v.Target.fixCommand()+" && git add "+shellWords(":/"+changelog))
		byHand = "Resolve the other conflicts by hand, `git add` those files, and run"
	}
	if v.onlyChangelogConflicts() {
		return cure{{onTheBranch, append(start, end...)}}
	}
	return cure{{onTheBranch, start}, {byHand, end}}
}

func (v View) conflictingFiles(limit int) string {
	files := some(quoteEach(v.Report.Conflicts), limit)
	if v.Report.ConflictsUnsure && len(v.Report.Conflicts) > 1 {
		return "one of these: " + files
	}
	return files
}

func (v View) conflictTitle() string { return "Merge conflict in " + v.conflictingFiles(1) }

func (v View) conflictSentence() string {
	subject, target := "The change", "its target branch"
	if v.Report.ConflictsUnsure {
		subject = "GitHub says that the change"
	}
	if v.Target.Name != "" {
		target = quote(v.Target.Name)
	}
	return fmt.Sprintf("%s conflicts with %s in %s.", subject, target, v.conflictingFiles(maxConflictsListed))
}

// ResolveStep is the conflict as the next step.
const ResolveStep = "Resolve the merge conflict."

// ConflictSection names the conflict and its cure in Markdown, or is "".
func (v View) ConflictSection() string {
	if !v.Conflicts() {
		return ""
	}
	var stalled string
	if v.Target.OwnWorkflow {
		stalled = "GitHub starts no workflow for a pull request until its conflict is gone. "
	}
	return v.conflictSentence() + " " + stalled + v.cure().markdown()
}

// NextWithCure is the next step for a page, which has no other place for a conflict.
func (v View) NextWithCure() string {
	if !v.Conflicts() {
		return v.NextStep()
	}
	return v.NextStep() + " " + v.conflictSentence() + " " + v.cure().prose()
}

// ConflictText names the conflict and its cure for a terminal, or is "".
func (v View) ConflictText(coloured bool) string {
	if !v.Conflicts() {
		return ""
	}
	return "\n" + painter(coloured).paint(levelColours[config.Warning], v.conflictSentence()) + "\n" + v.cure().terminal() + "\n"
}

// ConflictAnnotation names the conflict and its cure for GitHub Actions, or is "".
func (v View) ConflictAnnotation() string {
	if !v.Conflicts() {
		return ""
	}
	return "::warning title=Merge conflict::" + escapeMessage.Replace(v.conflictSentence()+"\n"+v.cure().terminal()) + "\n"
}
