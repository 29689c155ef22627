package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// narrator tells each step, and what sweepgate posted because of it. After an
// error it does nothing more.
type narrator struct {
	stage   *Stage
	out     io.Writer
	pull    *githubtest.Pull
	steps   int
	printed map[string]string
	err     error
}

func (n *narrator) step(ctx context.Context, title string, do func()) {
	if n.err != nil {
		return
	}
	n.steps++
	fmt.Fprintf(n.out, "\n━━ %d. %s\n", n.steps, title)
	do()
	n.err = n.stage.Settle(ctx)
	if n.err != nil {
		return
	}
	n.tellRuns(n.out)
	n.tellSync()
	n.tellChecks()
	n.tellComments()
	if n.pull.Merged() {
		fmt.Fprintf(n.out, "\n✔ Merged: %s is now at %s\n", githubtest.DefaultBranch, phrase.Short(n.stage.Repo.Tip(githubtest.DefaultBranch)))
	}
}

func (n *narrator) tellSync() {
	head := n.pull.Head()
	before, differs := n.changed("head", head)
	wasPushed := differs && before != ""
	if wasPushed && len(n.stage.Repo.Parents(head)) > 1 {
		fmt.Fprintf(n.out, "\n↑ sweepgate pushed %s: %q\n", phrase.Short(head), strings.TrimSpace(n.stage.Repo.Message(head)))
	}
}

func (n *narrator) tellLedger(ctx context.Context) error {
	report, err := n.stage.server.Ledger(ctx)
	fmt.Fprint(n.out, "\n━━ The ledger of the last seven days, in GPU-hours\n\n")
	for _, row := range report.Usage.ByPull {
		fmt.Fprintf(n.out, "%s: %.0f spent, %.0f of them on failed or cancelled jobs; %.0f saved\n", row.Name, row.Spent, row.FailedOrCancelled, row.Saved)
	}
	return err
}

// changed returns what was last printed under key, and whether text differs from it.
func (n *narrator) changed(key, text string) (before string, differs bool) {
	before, n.printed[key] = n.printed[key], text
	return before, before != text
}

func (n *narrator) tellRuns(out io.Writer) {
	for _, run := range n.stage.Repo.Runs() {
		attempt, _ := run.State()
		if _, differs := n.changed(fmt.Sprint("run", run.ID), fmt.Sprint(attempt)); differs {
			fmt.Fprintf(out, "\n▶ Workflow run %d, attempt %d: %q for commit %s\n", run.ID, attempt, run.Title, phrase.Short(run.Inputs["ref"]))
		}
	}
}

func (n *narrator) tellChecks() {
	var lines []string
	names := group.Map(n.stage.Repo.Checks(n.pull.Head(), ""), func(check githubtest.Check) string { return check.Name })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		check := n.pull.Check(name)
		line := fmt.Sprintf("● Check %q, %s: %s\n", name, cmp.Or(check.Conclusion, check.Status), check.Output.Title)
		if _, differs := n.changed(name, line); differs {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 {
		fmt.Fprint(n.out, "\n"+strings.Join(lines, ""))
	}
}

var markup = regexp.MustCompile(`<!--.*-->|</?(details|summary|sub)>`)

func (n *narrator) tellComments() {
	for _, comment := range append(n.pull.Written(pull.Inline, githubtest.BotLogin), n.pull.Written(pull.Conversation, githubtest.BotLogin)...) {
		body := markup.ReplaceAllString(comment.Body, "")
		before, differs := n.changed(fmt.Sprint(comment.ID), body)
		if !differs {
			continue
		}
		title := "Comment"
		if comment.Kind == pull.Inline {
			title = fmt.Sprintf("Review comment on %s:%d", comment.Path, comment.Line)
		}
		lines := strings.Split(body, "\n")
		if before != "" {
			title += ", edited in place; its new lines"
			old := strings.Split(before, "\n")
			lines = slices.DeleteFunc(lines, func(line string) bool { return line != "" && slices.Contains(old, line) })
		}
		fmt.Fprintf(n.out, "\n✎ %s:\n", title)
		for line := range strings.Lines(strings.TrimSpace(strings.Join(slices.Compact(lines), "\n")) + "\n") {
			fmt.Fprint(n.out, strings.TrimRight("  │ "+line, " \n")+"\n")
		}
	}
}
