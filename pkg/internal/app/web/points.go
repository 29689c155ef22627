package web

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// A page can have thousands of points, for which a template takes a third of a
// second. So their markup is made here, from numbers and escaped text.

var escape = template.HTMLEscapeString

// traits returns a point's classes, and the same in words.
func (l *ladders) traits(id int64, kind chart.Kind, duplicate bool) (classes, words string) {
	classes, words = string(kind), kind.Word()
	if duplicate {
		classes, words = classes+" duplicate", words+", a duplicate"
	}
	if now := string(l.byMark[id].State); now != "" {
		classes, words = classes+" is-"+now, words+", "+now
	}
	return escape(classes), escape(words)
}

// laneClasses name a lane in narrow windows and in wide ones. The first needs none.
func laneClasses(narrow, wide int) string {
	if narrow+wide == 0 {
		return ""
	}
	return fmt.Sprintf(" n%d w%d", narrow, wide)
}

// SeriesSVG draws a series's points, each a link to its details. It is as high as its last lane needs.
func (l *ladders) SeriesSVG(series chart.Series, links []chart.DuplicateLink) template.HTML {
	var out strings.Builder
	narrow, wide := series.Lanes(narrowLadder), series.Lanes(wideLadder)
	fmt.Fprintf(&out, `<svg class="ladder%s">`, laneClasses(slices.Max(narrow), slices.Max(wide)))
	for _, link := range links {
		if link.Crosses(series) {
			fmt.Fprintf(&out, `<line class="tie" x1="%g%%" x2="%[1]g%%" y1="-26" y2="100%%"/>`, link.X)
		}
	}
	if series.From != series.To {
		fmt.Fprintf(&out, `<line class="span" x1="%g%%" x2="%g%%"/>`, series.From, series.To)
	}
	for i, mark := range series.Marks {
		classes, words := l.traits(mark.ID, mark.Kind, mark.Duplicate)
		fmt.Fprintf(&out, `<a id="m%d" href="#p%[1]d" class="%s" aria-label="%s, concurrency %d, %s">`+
			`<line x1="%g%%" x2="%[6]g%%"/><text x="%[6]g%%" y="-14">%[4]d</text></a>`,
			mark.ID, classes+laneClasses(narrow[i], wide[i]), escape(series.Layout), mark.Conc, words, mark.X)
	}
	return template.HTML(out.String() + "</svg>")
}

// PointDetails writes what each point of a row does not share with the others.
func (l *ladders) PointDetails(row chart.Row) template.HTML {
	var out strings.Builder
	for _, point := range row.Points {
		_, words := l.traits(point.ID, point.Kind, point.Duplicate)
		if machine := l.byMark[point.ID].Machine; machine != "" {
			words += " on " + escape(machine)
		}
		place, sha := fmt.Sprintf("%s:%d", escape(row.Path), point.Line), l.chart.Head
		if point.Kind == chart.Removed {
			sha = l.chart.Base
		}
		if address := phrase.FileURL(l.repoURL, sha, row.Path, point.Line); address != "" {
			place = `<a href="` + escape(address) + `">` + place + "</a>"
		}
		fmt.Fprintf(&out, `<div id="p%d" tabindex="-1">Concurrency %d: %s. %s <a class="close" href="#m%[1]d">Close</a>`, point.ID, point.Conc, words, place)
		for _, difference := range point.Differences {
			fmt.Fprintf(&out, "<p>%s</p>", prose(difference))
		}
		out.WriteString("</div>")
	}
	return template.HTML(out.String())
}
