package web

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/render"
)

// A page can have thousands of points, for which a template takes a third of a
// second. So their markup is made here, from numbers and escaped text.

var escape = template.HTMLEscapeString

// traits returns a point's classes, and the same in words.
func (p pullPage) traits(kind chart.Kind, duplicate bool, runs sweep.Scope) (classes, words string) {
	classes = escape(string(kind))
	if words = classes; duplicate {
		classes, words = classes+" duplicate", words+", a duplicate"
	}
	if runs != 0 && runs <= p.Status.Scope {
		classes, words = classes+" runs", words+", will run"
	}
	return classes, words
}

// Marks draws a series's points, each a link to its sheet.
func (p pullPage) Marks(series chart.Series) template.HTML {
	var out strings.Builder
	for _, mark := range series.Marks {
		classes, words := p.traits(mark.Kind, mark.Duplicate, mark.Runs)
		numberY := -13
		if mark.Low {
			numberY = 20
		}
		fmt.Fprintf(&out, `<a id="m%d" href="#p%[1]d" class="%s" aria-label="%s, concurrency %d, %s"><line x1="%g%%" x2="%[6]g%%"/><text x="%[6]g%%" y="%d">%[4]d</text></a>`,
			mark.ID, classes, escape(series.Layout), mark.Conc, words, mark.X, numberY)
	}
	return template.HTML(out.String())
}

// Points writes the part of a row's sheet that is each point's own.
func (p pullPage) Points(row chart.Row) template.HTML {
	var out strings.Builder
	for _, point := range row.Points {
		_, words := p.traits(point.Kind, point.Duplicate, point.Runs)
		place, sha := fmt.Sprintf("%s:%d", escape(row.Path), point.Line), p.Chart.Head
		if point.Kind == chart.Removed {
			sha = p.Chart.Base
		}
		if address := p.Status.RepoURL; strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
			place = `<a href="` + escape(render.FileURL(address, sha, row.Path, point.Line)) + `">` + place + "</a>"
		}
		fmt.Fprintf(&out, `<div id="p%d" tabindex="-1">Concurrency %d: %s. %s <a class="close" href="#m%[1]d">Close</a>`, point.ID, point.Conc, words, place)
		for _, difference := range point.Differences {
			fmt.Fprintf(&out, "<p>%s</p>", prose(difference))
		}
		out.WriteString("</div>")
	}
	return template.HTML(out.String())
}
