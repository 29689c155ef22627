package signoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Checklist is the template as someone filled it in.
type Checklist struct {
	pull.Comment
	// boxes maps the index of each template item that is present to whether it is ticked.
	boxes map[int]bool
	// notes holds, by the same index, the reasons that stand on or under an item's own line.
	notes     map[int]string
	details   []string
	addresses []string
}

// Find returns each signer's newest sign-off, newest first, and hints for those
// whose newest checklist lacks the phrase. A sign-off is left out if its review was
// dismissed, or if the signer's latest review since then requests changes or was dismissed.
func (s State) Find(comments []pull.Comment, template Template, phrase string) (checklists []Checklist, hints []Hint) {
	comments = slices.SortedStableFunc(slices.Values(comments), func(a, b pull.Comment) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID)) })
	copyReviewStates(comments)
	signed, hinted, latestReview := map[string]bool{}, map[string]bool{}, map[string]pull.ReviewState{}
	for _, comment := range comments {
		if comment.Bot || signed[comment.Author] {
			continue
		}
		latest := cmp.Or(latestReview[comment.Author], comment.State)
		latestReview[comment.Author] = latest
		withdrawn := comment.State == pull.Dismissed || latest == pull.Dismissed || latest == pull.ChangesRequested
		checklist, isSignOff := template.read(comment, phrase)
		switch text := s.Texts[comment.Key()]; {
		case isSignOff, text.HadPhrase && text.Editor != "": // otherwise, someone else's edit could revive an older sign-off
			signed[comment.Author] = true
			if !withdrawn { // withdrawing does not revive an older sign-off
				checklists = append(checklists, checklist)
			}
		case !hinted[comment.Author] && !withdrawn && template.looksLikeSignOff(checklist):
			hinted[comment.Author] = true
			hints = append(hints, Hint{comment.Key(), comment.Author, comment.URL})
		}
	}
	return checklists, hints
}

// copyReviewStates gives each inline comment the state of its review, as GitHub marks only the review.
func copyReviewStates(comments []pull.Comment) {
	states := map[int64]pull.ReviewState{}
	for _, comment := range comments {
		if comment.Kind == pull.ReviewBody {
			states[comment.ID] = comment.State
		}
	}
	for i, comment := range comments {
		if comment.Kind == pull.Inline {
			comments[i].State = states[comment.ReviewID]
		}
	}
}

// looksLikeSignOff reports whether a text is a filled-in checklist, or one that was pasted with its fences.
func (t Template) looksLikeSignOff(checklist Checklist) bool {
	if block, fenced := pull.FirstFencedBlock(checklist.Body); fenced && strings.HasPrefix(strings.TrimSpace(checklist.Body), "```") {
		checklist, _ = t.read(pull.Comment{Body: block}, "")
	}
	return checklist.ticks() > 0 && 2*len(checklist.boxes) >= len(t.items)
}

func (f Checklist) ticks() (count int) {
	for _, ticked := range f.boxes {
		if ticked {
			count++
		}
	}
	return count
}

var opensWithQuote = lazy.Regexp("^[\\s*_]*[\"'`“‘「]")

func (t Template) read(comment pull.Comment, phrase string) (checklist Checklist, isSignOff bool) {
	checklist = Checklist{Comment: comment, boxes: map[int]bool{}, notes: map[int]string{}}
	all := entries(pull.OwnLines(comment.Body))
	opens, mentions, end, heading := false, false, 0, 0
	phrase = unspaced(phrase)
	for i, e := range all {
		links := group.Filter(addresses(e.text), func(address string) bool { return !slices.Contains(t.addresses, address) })
		if e.box {
			if at := t.match(e.text); at >= 0 {
				checklist.boxes[at], end = checklist.boxes[at] || e.ticked, i+1
				checklist.notes[at] = cmp.Or(checklist.notes[at], t.items[at].noteIn(e.text, links), t.noteUnder(all[i+1:]))
			}
		} else if text := unspaced(e.text); strings.Contains(text, phrase) {
			mentions, end = true, max(end, i+1)
			opens = opens || strings.HasPrefix(text, phrase) && !opensWithQuote().MatchString(prose(e.text))
		} else if heading == 0 && len(checklist.boxes) > 0 && detailHeading().MatchString(e.text) {
			heading = i
		}
		checklist.addresses = append(checklist.addresses, links...)
	}
	checklist.details = t.details(all[cmp.Or(heading, end):])
	// The phrase inside a sentence, without a ticked box, is only a mention.
	return checklist, opens || mentions && checklist.ticks() > 0
}

var (
	detailHeading = lazy.Regexp(`(?i)^[\s#*_]*(<summary>)?(additional )?details?( section)?[\s*_]*([:：]|</summary>|$)[\s*_]*`)
	signedLine    = lazy.Regexp(`(?i)^[\s*_]*signed(-off-by| by)?[\s*_]*([:：]|\S+\s*$)`)
	mention       = lazy.Regexp(`@[\w/-]+`)
)

// noteUnder returns the reason in the indented lines at the start of below, or "".
func (t Template) noteUnder(below []entry) string {
	for _, e := range below {
		indented := strings.HasPrefix(e.text, " ") || strings.HasPrefix(e.text, "\t")
		if e.box || !indented || detailHeading().MatchString(e.text) {
			break
		}
		if !t.boilerplate[folded(e.text)] && saysSomething(e.text) {
			return strings.TrimSpace(bullet().ReplaceAllString(e.text, ""))
		}
	}
	return ""
}

// details returns what the signer wrote below the checklist.
func (t Template) details(below []entry) []string {
	details := []string{}
	for _, e := range below {
		text := bullet().ReplaceAllString(htmlMarkup().ReplaceAllString(detailHeading().ReplaceAllString(e.text, ""), ""), "")
		own := folded(text)
		isItem := e.box && t.match(e.text) >= 0
		addsSomething := own != "" && !t.boilerplate[own] || own == "" && len(addresses(text)) > 0
		if addsSomething && !isItem && !signedLine().MatchString(text) {
			details = append(details, strings.TrimSpace(text))
		}
	}
	return details
}
