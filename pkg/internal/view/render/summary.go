package render

import (
	"embed"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"text/template"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

const (
	// GitHub takes 65,535 bytes; the rest is room for a marker.
	maxMarkdownBytes = 64_000
	openFindings     = 5
	openConfigs      = 6
	maxRunnerRows    = 30
)

//go:embed templates
var templateFiles embed.FS

// View is all that the summary of a pull request tells.
type View struct {
	Report *review.Report
	// WorkingTree is set where the head is not Report.Head, but the files on top of it.
	WorkingTree bool
	// RepoURL is the repository's web address, or "" for no links.
	RepoURL string
	Waivers waiver.List
	// Target matters only where the report has conflicts.
	Target Target
	// Sections follow the plan. They are Markdown.
	Sections []string
	// Next is the next step. Without one, the findings decide.
	Next string
	// PageURL is the address of the pull request's page, or "".
	PageURL string
	// Footer closes the summary. It is Markdown.
	Footer string
}

// Subject names what was reviewed.
func (v View) Subject() string {
	if v.WorkingTree {
		return "the uncommitted files (on top of " + Short(v.Report.Head) + ")"
	}
	return Short(v.Report.Head)
}

func (v View) unwaived() []review.Finding { return v.Waivers.Unwaived(v.Report.Findings) }

func (v View) worst() config.Level {
	if standing := v.unwaived(); len(standing) > 0 {
		return standing[0].Severity
	}
	return config.Off
}

// Verdict sums the findings and any conflict up in a few words.
func (v View) Verdict() string {
	switch {
	case !v.Conflicts():
		return v.findingsVerdict()
	case len(v.unwaived()) == 0:
		return v.conflictTitle()
	}
	return v.conflictTitle() + "; " + tally(v.unwaived())
}

func (v View) findingsVerdict() string {
	if !v.Report.Relevant {
		return "Nothing to review"
	}
	verdict := tally(v.unwaived())
	if v.worst().Below(config.Warning) {
		verdict = strings.TrimSuffix("No mistakes found, "+verdict, ", ")
	}
	if waived := len(v.Report.Findings) - len(v.unwaived()); waived > 0 {
		verdict += fmt.Sprintf(", %d waived", waived)
	}
	return verdict
}

// NextStep is what the pull request waits for.
func (v View) NextStep() string {
	switch {
	case v.Next != "":
		return v.Next
	case v.Waivers.BlocksAny(v.Report.Findings):
		return "Fix the errors above and push."
	case v.Conflicts():
		return ResolveStep
	case v.worst() == config.Warning:
		return "Look at the warnings; they do not block a sweep."
	case !hasPlan(v.Report):
		return "Nothing blocks this change."
	case v.Report.Plan.Empty() && len(v.Report.Diff.New())+len(v.Report.Diff.Touched) > 0:
		return "Nothing would run. To measure the changed points, an entry must name their config and, unless it is a default one, their `scenario-type`."
	case v.Report.Plan.Empty():
		return "No sweep is needed."
	}
	return "The change is ready for its sweep."
}

var icons = map[config.Level]string{config.Error: "❌", config.Warning: "⚠️", config.Notice: "ℹ️"}

// FileURL returns the web address of a line of a file at a commit.
func FileURL(repoURL, sha, path string, line int) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.QueryEscape(segment), "+", "%20")
	}
	return fmt.Sprintf("%s/blob/%s/%s#L%d", repoURL, sha, strings.Join(segments, "/"), line)
}

func (v View) findingItem(f review.Finding) string {
	place := quote(fmt.Sprintf("%s:%d", f.Path, f.Line))
	if v.RepoURL != "" {
		place = fmt.Sprintf("[%s](%s)", place, FileURL(v.RepoURL, v.Report.Head, f.Path, f.Line))
	}
	if waived := v.Waivers.Of(f); waived != nil {
		return fmt.Sprintf("☑️ **%s** %s: %s %s", f.Rule, place, f.Message, Waiver(*waived))
	}
	return fmt.Sprintf("%s **%s** %s: %s", icons[f.Severity], f.Rule, place, f.Message)
}

// folded is a list of which a reader sees the start, and can unfold more.
type folded[T any] struct {
	Open, Folded []T
	Title        string
	Omitted      int
}

func fold[T any](items []T, open, limit int) folded[T] {
	open = min(open, len(items), limit)
	end := min(len(items), open+limit)
	return folded[T]{Open: items[:open], Folded: items[open:end], Omitted: len(items) - end}
}

type summaryData struct {
	View
	Sentences
	Icon     string
	Findings folded[string]
	Configs  folded[ConfigChange]
	Changed  folded[ChangedWorkload]
	Runners  []plan.RunnerLoad
}

// Summary writes the summary comment, within GitHub's size limit.
func Summary(v View) string {
	if !v.Report.Relevant {
		return escapeMarkers(paragraphs(append([]string{untouchedSentence(v.Report), v.ConflictSection()}, v.Sections...)...)) + "\n"
	}
	data := summaryData{
		View: v, Sentences: Describe(v.Report), Icon: "✅", Runners: plan.Whole.Loads(v.Report.Plan),
	}
	data.Runners = data.Runners[:min(len(data.Runners), maxRunnerRows)]
	if !v.worst().Below(config.Warning) {
		data.Icon = icons[v.worst()]
	} else if v.Conflicts() {
		data.Icon = icons[config.Warning]
	}
	findings := make([]string, len(v.Report.Findings))
	for i, finding := range v.Report.Findings {
		findings[i] = v.findingItem(finding)
	}
	urgent := len(findings)
	if hasMatrix(v.Report) {
		urgent -= v.Report.Count(config.Notice)
	}
	changes := ConfigChanges(v.Report)
	for limit := 256; ; limit /= 2 {
		data.Findings = fold(findings, min(urgent, openFindings), limit)
		data.Findings.Title = tally(v.Report.Findings[len(data.Findings.Open):])
		data.Configs = foldConfigs(changes, limit)
		data.Changed = fold(data.ChangedWorkloads, openConfigs, limit)
		data.Changed.Title = plural(len(data.ChangedWorkloads)-len(data.Changed.Open), "more workload")
		if text := execute("summary.md", data); len(text) <= maxMarkdownBytes || limit == 0 {
			return clip(text)
		}
	}
}

func foldConfigs(changes []ConfigChange, limit int) folded[ConfigChange] {
	open := len(changes)
	if open > openConfigs {
		// Of many, only those that bring new points stay in view.
		for open = 0; open < openConfigs && changes[open].rank <= rankNewPoints; {
			open++
		}
	}
	configs := fold(changes, open, limit)
	rest := changes[len(configs.Open):]
	losing := 0
	for _, change := range rest {
		if change.Loses {
			losing++
		}
	}
	configs.Title = plural(len(rest), "more config")
	if losing == len(rest) {
		configs.Title = plural(losing, "config") + " removed or cut down"
	} else if losing > 0 {
		configs.Title += fmt.Sprintf(": %s removed or cut down", number(losing))
	}
	return configs
}

// clip is the last resort. It cuts between lines, so no code span is left open.
func clip(text string) string {
	if len(text) <= maxMarkdownBytes {
		return text
	}
	return text[:strings.LastIndexByte(text[:maxMarkdownBytes], '\n')+1]
}

// A zero-width space keeps text from passing for a marker, even to a plain search.
var escapeMarkers = strings.NewReplacer("<!--", "<\u200b!--").Replace

func execute[T any](name string, data T) string {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // the templates are ours, and tested
	}
	return escapeMarkers(out.String())
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote": quote, "number": number, "short": Short, "link": Link, "commands": pull.Commands,
		"cell": tableCell,
	}).ParseFS(templateFiles, "templates/*.md"))
})

// tableCell quotes text so that it stays in its cell of a Markdown table.
func tableCell(text string) string {
	return strings.NewReplacer(`\`, `⧵`, "|", `\|`).Replace(quote(text))
}
