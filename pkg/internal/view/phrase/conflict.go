package phrase

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	// WillSync is true where a merge was ordered, and sweepgate syncs the branch before it merges.
	WillSync bool
	// StopsWorkflow is true while the sweep has yet to be started by the repository's own workflow, which a conflict prevents.
	StopsWorkflow bool
}

// BranchAt is a branch of a remote, which is a name or an address.
func BranchAt(remote, branch string, pr int) Target {
	ref := branch
	if strings.IndexAny(branch, "-+") == 0 { // git would take it for an option, or a forced update
		ref = "refs/heads/" + branch
	}
	return Target{Name: branch, Fetch: []string{remote, ref}, Rev: "FETCH_HEAD", PR: pr}
}

func (t Target) fetchCommand() string {
	return "git fetch " + strings.Join(group.Map(t.Fetch, shellWord), " ")
}

// mergeCommands stop short of the commit.
func (t Target) mergeCommands() []string {
	merge := "git merge --no-commit " + shellWord(t.Rev)
	if t.Fetch == nil {
		return []string{merge}
	}
	return []string{t.fetchCommand(), merge}
}

// fixCommand names its base, as a fetch by address moves no remote branch.
func (t Target) fixCommand() string {
	command := "sweepgate fix"
	if t.PR > 0 {
		command += fmt.Sprintf(" --pr %d", t.PR)
	}
	return command + " --base " + shellWord(t.Rev)
}

// shellWord writes no backtick, so that a command stays inside its code span.
func shellWord(text string) string {
	text = Printable(text)
	if strings.Contains(text, "`") {
		return "$'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", `\x60`).Replace(text) + "'"
	}
	word, _ := syntax.Quote(text, syntax.LangBash) // it refuses only a zero byte
	return word
}

// Steps tell a person what to do.
type Steps []struct {
	// Text is a clause that Commands complete, or else a sentence.
	Text     string
	Commands []string
}

const onTheBranch = "On the change's branch, run"

// Join writes the steps. A step's commands stand between before and after, with between between them.
func (steps Steps) Join(before, between, after, separator string) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		texts[i] = step.Text
		if step.Commands != nil {
			texts[i] += before + strings.Join(step.Commands, between) + after
		}
	}
	return strings.Join(texts, separator)
}

// MergeSteps merge the target branch into a pull request, and fix its changelog.
func (t Target) MergeSteps() Steps {
	return Steps{
		{onTheBranch, append(t.mergeCommands(), t.fixCommand())},
		{"Resolve any other conflict by hand, and run", []string{"git commit --all --no-edit", "git push"}},
	}
}

// RebaseSteps do the same with a rebase.
func (t Target) RebaseSteps() Steps {
	return Steps{
		{onTheBranch, []string{t.fetchCommand(), "git rebase " + t.Rev, t.fixCommand()}},
		{Text: "Commit what that changes. If the rebase has stopped, resolve any other conflict by hand, and go on with " +
			"`git rebase --continue`. Then run `git push --force-with-lease`."},
	}
}

// Conflicts reports whether the change conflicts with its target.
func (v Review) Conflicts() bool { return len(v.Report.Conflicts) > 0 }

// WithoutConflicts returns the review as it would be without them.
func (v Review) WithoutConflicts() Review {
	v.Report = new(*v.Report)
	v.Report.Conflicts = nil
	return v
}

func (v Review) onlyChangelogConflicts() bool {
	return slices.Equal(v.Report.Conflicts, []string{v.Report.Changelog.Path})
}

// OffersSync reports whether /sweep sync would resolve a conflict.
func (v Review) OffersSync() bool {
	return v.Target.CanSync && !v.Target.WillSync && v.onlyChangelogConflicts()
}

// ConflictSteps resolve the conflict.
func (v Review) ConflictSteps() Steps {
	if v.Target.WillSync && v.onlyChangelogConflicts() {
		return Steps{{Text: "sweepgate resolves it before the merge."}}
	}
	if v.OffersSync() {
		return Steps{{Text: "To resolve it, someone with write access comments `/sweep sync`."}}
	}
	start, end := v.Target.mergeCommands(), []string{"git commit --no-edit", "git push"}
	byHand := "Resolve the conflicts by hand, `git add` those files, and run"
	if changelog := v.Report.Changelog.Path; slices.Contains(v.Report.Conflicts, changelog) {
		// Git refuses the commit until the file is added. ":/" is the top of the working tree.
		start = append(start, v.Target.fixCommand()+" && git add "+shellWord(":/"+changelog))
		byHand = "Resolve the other conflicts by hand, `git add` those files, and run"
	}
	if v.onlyChangelogConflicts() {
		return Steps{{onTheBranch, append(start, end...)}}
	}
	return Steps{{onTheBranch, start}, {byHand, end}}
}

func (v Review) conflictingFiles(limit int) string {
	files := some(quoteEach(v.Report.Conflicts), limit)
	if v.Report.ConflictsUnsure && len(v.Report.Conflicts) > 1 {
		return "one of these: " + files
	}
	return files
}

// ConflictSentence names the files that conflict.
func (v Review) ConflictSentence() string {
	subject, target := "The change", "its target branch"
	if v.Report.ConflictsUnsure {
		subject = "GitHub says that the change"
	}
	if v.Target.Name != "" {
		target = quote(v.Target.Name)
	}
	return fmt.Sprintf("%s conflicts with %s in %s.", subject, target, v.conflictingFiles(maxConflictsListed))
}

// ConflictCanWait reports whether there is a conflict that is best resolved last: every merge brings a conflict in the changelog back.
func (v Review) ConflictCanWait() bool { return v.onlyChangelogConflicts() && !v.Target.StopsWorkflow }

// ConflictAdvice names the files that conflict, and says how urgent that is.
func (v Review) ConflictAdvice() string {
	switch {
	case v.Target.StopsWorkflow:
		return v.ConflictSentence() + " GitHub starts no workflow for a pull request until its conflict is gone. "
	case v.ConflictCanWait():
		return v.ConflictSentence() + " That can wait until the merge. "
	}
	return v.ConflictSentence() + " "
}

func (v Review) conflictProse() string {
	if !v.Conflicts() {
		return ""
	}
	return v.ConflictAdvice() + v.ConflictSteps().Join(" `", "`, then `", "`.", " ")
}
