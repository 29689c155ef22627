package markdown

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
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

var icons = map[config.Level]string{config.Error: "❌", config.Warning: "⚠️", config.Notice: "ℹ️"}

// FindingItem writes a finding for a list.
func FindingItem(v phrase.Review, f review.Finding) string {
	place := Link(quote(fmt.Sprintf("%s:%d", f.Path, f.Line)), phrase.FileURL(v.RepoURL, v.Report.Head, f.Path, f.Line))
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
	phrase.Review
	phrase.Sentences
	Top      state.Summary
	Sections []string
	Footer   string
	Findings folded[string]
	Configs  folded[phrase.ConfigChange]
	Changed  folded[phrase.ChangedWorkload]
	Runners  []plan.RunnerLoad
}

// Summary writes a review by itself, for the command line.
func Summary(v phrase.Review) string { return Comment(v, v.Summary(), "") }

// Comment writes the summary comment, within GitHub's size limit. The footer and the sections are Markdown.
func Comment(v phrase.Review, top state.Summary, footer string, sections ...string) string {
	data := summaryData{Review: v, Top: top, Sections: sections, Footer: footer}
	if !v.Report.Relevant {
		return escapeMarkers(paragraphs(append([]string{phrase.UntouchedSentence(v.Report), data.ConflictSection()}, sections...)...)) + "\n"
	}
	data.Sentences, data.Runners = phrase.Describe(v.Report), plan.Of(v.Report).Loads(plan.Options{})
	data.Runners = data.Runners[:min(len(data.Runners), maxRunnerRows)]
	findings := group.Map(v.Report.Findings, func(f review.Finding) string { return FindingItem(v, f) })
	urgent := len(findings)
	if phrase.HasMatrix(v.Report) {
		urgent -= v.Report.Count(config.Notice)
	}
	changes := phrase.ConfigChanges(v.Report)
	for limit := 256; ; limit /= 2 {
		data.Findings = fold(findings, min(urgent, openFindings), limit)
		data.Findings.Title = phrase.Tally(v.Report.Findings[len(data.Findings.Open):])
		data.Configs = foldConfigs(changes, limit)
		data.Changed = fold(data.ChangedWorkloads, openConfigs, limit)
		data.Changed.Title = plural(len(data.ChangedWorkloads)-len(data.Changed.Open), "more workload")
		if text := execute("summary.md", data); len(text) <= maxMarkdownBytes || limit == 0 {
			return clip(text)
		}
	}
}

func foldConfigs(changes []phrase.ConfigChange, limit int) folded[phrase.ConfigChange] {
	open := len(changes)
	if open > openConfigs {
		// Of many, only those that bring new points stay in view.
		for open = 0; open < openConfigs && changes[open].HasNewPoints(); {
			open++
		}
	}
	configs := fold(changes, open, limit)
	rest := changes[len(configs.Open):]
	losing := group.CountIf(rest, func(change phrase.ConfigChange) bool { return change.Loses })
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
		"quote": quote, "number": number, "short": phrase.Short, "link": Link, "commands": pull.Commands,
		"cell": tableCell, "icon": func(of string) string { return stateIcons[of] },
	}).ParseFS(templateFiles, "templates/*.md"))
})

// tableCell quotes text so that it stays in its cell of a Markdown table.
func tableCell(text string) string {
	return strings.NewReplacer(`\`, `⧵`, "|", `\|`).Replace(quote(text))
}

// ConflictSection names the conflict and says how to resolve it, or is "".
func (v summaryData) ConflictSection() string {
	if !v.Conflicts() {
		return ""
	}
	return v.ConflictAdvice() + steps(v.ConflictSteps())
}

func steps(all phrase.Steps) string { return all.Join(":\n\n```sh\n", "\n", "\n```", "\n\n") }
