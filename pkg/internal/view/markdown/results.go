package markdown

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// These limits keep a section near 12 KB. It has at most ten long lists and a table, or for workloads five lists and two tables.
const (
	maxListBytes    = 900
	maxTableBytes   = 2500
	maxListItems    = 8
	maxWorkloadRows = 16
	maxMovedRows    = 8
)

// ResultsSection writes a report for the summary and the check: the verdict,
// the workloads' numbers, and whatever needs a look. waived may be nil.
func ResultsSection(r results.Report, waived func(results.Point) bool) string {
	failing, others := phrase.ResultLists(r, waived)
	blocks := append([]string{"**Results:** " + phrase.ResultsLine(r) + "."}, group.Map(failing, markdownList)...)
	if rows := phrase.MovedRows(r, tableCell, cellLink); rows != nil {
		blocks = append(blocks, markdownTable(rows, maxMovedRows, "more curve"), "<sub>"+phrase.SpeedNote+"</sub>")
	}
	for _, t := range phrase.WorkloadTables(r) {
		blocks = append(blocks, markdownTable(t.Cells(tableCell), maxWorkloadRows, "more row"))
	}
	return paragraphs(slices.Concat(blocks, []string{phrase.SteadySentence(r)}, group.Map(others, markdownList))...)
}

func markdownList(list phrase.ResultList) string {
	text := "**" + list.Title + ":**"
	for i, item := range list.Items {
		item = cutSentence(phrase.Printable(item), maxListBytes)
		if i == maxListItems || i > 0 && len(text)+len(item) > maxListBytes {
			return text + "\n- and " + number(len(list.Items)-i) + " more"
		}
		text += "\n- " + item
	}
	return text
}

// cutSentence keeps quoted text inside its backticks.
func cutSentence(text string, most int) string {
	text = phrase.Cut(text, most)
	return text + strings.Repeat("`", strings.Count(text, "`")%2)
}

// markdownTable ends a long table with a sentence on the rest.
func markdownTable(rows [][]string, most int, noun string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	text := line(rows[0]) + "\n" + strings.Repeat("|---", len(rows[0])) + "|"
	for i, row := range rows[1:] {
		if i == most || i > 0 && len(text)+len(line(row)) > maxTableBytes {
			return text + "\n\nAnd " + plural(len(rows)-1-i, noun) + "."
		}
		text += "\n" + line(row)
	}
	return text
}

// cellLink links only to a web address of a sane length, because a baseline's address may come from another service.
func cellLink(text, address string) string {
	const most = 300
	if !phrase.IsWebAddress(address) || len(address) > most || strings.ContainsAny(phrase.Printable(address), " |`\\") {
		return text
	}
	return Link(text, address)
}
