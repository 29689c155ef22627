package signoff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/pull"
)

// Form is a checklist as someone filled it in.
type Form struct {
	pull.Comment
	// boxes tells, by the template's index, whether each item that is there is ticked.
	boxes     map[int]bool
	details   []string
	addresses []string
}

// Find returns each signer's newest sign-off, newest first, and hints for those
// whose newest checklist lacks the phrase.
func Find(comments []pull.Comment, template Template, phrase string) (forms []Form, hints []Hint) {
	comments = slices.SortedStableFunc(slices.Values(comments), func(a, b pull.Comment) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID)) })
	signed, hinted := map[string]bool{}, map[string]bool{}
	for _, comment := range comments {
		if comment.Bot || signed[comment.Author] {
			continue
		}
		switch form, isSignOff := template.read(comment, folded(phrase)); {
		case isSignOff:
			signed[comment.Author] = true
			// A dismissal withdraws the signer's word, and brings no older one back.
			if !comment.Dismissed {
				forms = append(forms, form)
			}
		case form.ticks() > 0 && 2*len(form.boxes) >= len(template.items) && !hinted[comment.Author] && !comment.Dismissed:
			hinted[comment.Author] = true
			hints = append(hints, Hint{comment.Key(), comment.Author, comment.URL})
		}
	}
	return forms, hints
}

func (f Form) ticks() (count int) {
	for _, ticked := range f.boxes {
		if ticked {
			count++
		}
	}
	return count
}

var opensWithQuote = regexp.MustCompile("^[\\s*_]*[\"'`“‘「]")

func (t Template) read(comment pull.Comment, phrase string) (form Form, isSignOff bool) {
	form = Form{Comment: comment, boxes: map[int]bool{}}
	all := entries(pull.OwnLines(comment.Body))
	opens, mentions, end := false, false, 0
	for i, e := range all {
		if e.box {
			if at := t.match(e.text); at >= 0 {
				form.boxes[at], end = form.boxes[at] || e.ticked, i+1
			}
		} else if text := " " + folded(e.text) + " "; strings.Contains(text, " "+phrase+" ") {
			mentions, end = true, max(end, i+1)
			opens = opens || strings.HasPrefix(text, " "+phrase) && !opensWithQuote.MatchString(prose(e.text))
		}
		form.addresses = append(form.addresses, slices.DeleteFunc(addresses(e.text), func(address string) bool { return t.addresses[address] })...)
	}
	form.details = t.details(all[end:])
	// Within a sentence and with no checklist, the phrase is only being talked about.
	return form, opens || mentions && form.ticks() > 0
}

var (
	detailHeading = regexp.MustCompile(`(?i)^[\s#*_]*(<summary>)?(additional )?details?( section)?[\s*_]*([:：]|</summary>|$)[\s*_]*`)
	signedLine    = regexp.MustCompile(`(?i)^[\s*_]*signed(-off-by| by)?[\s*_]*[:：]`)
)

// details returns what the signer wrote below the checklist.
func (t Template) details(below []entry) []string {
	details := []string{}
	for _, e := range below {
		text := bullet.ReplaceAllString(htmlMarkup.ReplaceAllString(detailHeading.ReplaceAllString(e.text, ""), ""), "")
		own := folded(text)
		if !signedLine.MatchString(text) && (own != "" && !t.boilerplate[own] || own == "" && len(addresses(text)) > 0) {
			details = append(details, strings.TrimSpace(text))
		}
	}
	return details
}

// reasons returns the details that say something: not "N/A", nor a link with its caption.
func (f Form) reasons() []string {
	const captionWords = 4
	return slices.DeleteFunc(slices.Clone(f.details), func(text string) bool {
		count := len(words(text))
		return count < 2 || folded(text) == "n a" || len(addresses(text)) > 0 && count <= captionWords
	})
}
