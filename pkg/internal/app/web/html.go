package web

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzhttp"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed templates/style.css
	styleSheet string
	//go:embed templates/page.js
	script string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"prose": prose, "linkedProse": linkedProse, "short": phrase.Short, "plural": wording.Plural, "cause": markdown.Cause, "fileURL": phrase.FileURL, "tone": tone,
		"number": wording.Number, "percent": phrase.Percent, "rate": phrase.Rate, "scores": phrase.Scores, "floor": phrase.Floor,
		"duration": phrase.Duration, "pointStates": state.PointStates, "kinds": chart.Kinds,
		"foldItems":  func(items []string) folded[string] { return fold(items, openItems) },
		"afterColon": func(title string) string { return strings.TrimSpace(title[strings.Index(title, ":")+1:]) },
		"when":       func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04") + " UTC" },
		"amount":     amount, "top": func(rows []ledger.Row) []ledger.Row { return rows[:min(len(rows), 10)] },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// prose escapes one of our sentences, and sets what it has in backticks as code.
func prose(text string) template.HTML {
	var out strings.Builder
	for i, part := range strings.Split(text, "`") {
		if part = template.HTMLEscapeString(part); i%2 == 1 {
			part = "<code>" + part + "</code>"
		}
		out.WriteString(part)
	}
	return template.HTML(out.String())
}

// linkedProse is prose that makes a link of an address at its end. What comes from
// a file stands in backticks, so it is never taken for one.
func linkedProse(text string) template.HTML {
	start := strings.LastIndexAny(text, " `") + 1
	if !strings.HasPrefix(text[start:], "https://") {
		return prose(text)
	}
	address := template.HTMLEscapeString(text[start:])
	return prose(text[:start]) + template.HTML(`<a href="`+address+`">`+address+"</a>")
}

// amount writes a decimal only where it matters.
func amount(value ledger.Amount) string {
	if value < 100 {
		return humanize.Commaf(math.Round(float64(value)*10) / 10)
	}
	return humanize.Commaf(math.Round(float64(value)))
}

// tone sorts every kind of state into the few that have a sign and a colour.
func tone(value any) string {
	switch fmt.Sprint(value) {
	case "success", "passed":
		return "good"
	case "failure", "failed", "error", "rejected":
		return "bad"
	case "warning", "action_required", "stale", "unverified":
		return "warn"
	case "in_progress", "waiting":
		return "busy"
	}
	return "idle"
}

// frame is what every page has around its content.
type frame struct {
	Title string
	Style template.CSS
	// Script is "" for a page that has no use for it.
	Script template.JS
	// Live is set for a page that keeps itself up to date.
	Live bool
	// Stale says why the page may be out of date, or is "".
	Stale string
}

func newFrame(title string) frame { return frame{Title: title, Style: template.CSS(styleSheet)} }

func (s Site) live(f frame) frame {
	f.Script, f.Live = template.JS(script), true
	if s.CatchUpFails() {
		f.Stale = "This may be out of date, as sweepgate could not read GitHub at its last try."
	}
	return f
}

// Policy lets a page use its own style and script and, if it is live, ask its own server.
func (f frame) Policy() string {
	policy := "default-src 'none'; style-src " + hashSource(string(f.Style))
	if f.Script != "" {
		policy += "; script-src " + hashSource(string(f.Script))
	}
	if f.Live {
		policy += "; connect-src 'self'"
	}
	return policy + "; img-src data:; base-uri 'none'; form-action 'none'"
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type framed interface{ Policy() string }

// write sends a page as it is made, so that a browser can begin.
func write(w io.Writer, name string, page framed) error {
	buffered := bufio.NewWriterSize(w, 32<<10)
	return errors.Join(templates().ExecuteTemplate(buffered, name, page), buffered.Flush())
}

// servePage makes a route from a template, and a function that reads what it shows.
func (s Site) servePage(name string, read func(http.ResponseWriter, *http.Request) (framed, error)) http.HandlerFunc {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, err := read(w, r)
		if err == nil {
			err = send(w, http.StatusOK, name, page)
		} else {
			refused := s.refusalFor(r, err)
			err = send(w, refused.status, "notice.html", notice{newFrame(http.StatusText(refused.status)), refused.text})
		}
		if err != nil && r.Context().Err() == nil {
			s.Log.WarnContext(r.Context(), "a page was cut short", "error", err)
		}
	}))
}

func send(w http.ResponseWriter, status int, name string, page framed) error {
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": page.Policy() + "; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff",
		// The address is the secret.
		"Referrer-Policy": "no-referrer", "Cache-Control": "private, no-store", "X-Robots-Tag": "noindex",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	return write(w, name, page)
}

type notice struct {
	frame
	Text string
}
