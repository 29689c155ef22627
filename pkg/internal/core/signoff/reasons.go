package signoff

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// These words are found in any sign-off, and explain nothing.
var (
	courtesies = strings.Fields(`a all and applicable apply approve approved below cc does evals fine fyi good great here i in is it item lgtm link
		look looks me merge n na nice none ok passed please ready run see sweep tbd thank thanks the this to todo validation work you`)
	chineseCourtesies = lazy.Regexp(`不适用|没问题|谢谢|感谢|很好|不错|见下方?|已?通过|第.{1,4}[条项]`)
	notApplicable     = lazy.Regexp(`(?i)\bnot (applicable|apply)\b`)
)

// saysSomething is false for "N/A", thanks, and a link with its caption.
func saysSomething(text string) bool {
	const captionWords = 3
	said := mention().ReplaceAllString(prose(text), "")
	for _, filler := range []*regexp.Regexp{itemNumbers(), chineseCourtesies(), notApplicable()} {
		said = filler.ReplaceAllString(said, " ")
	}
	own := slices.DeleteFunc(words(said), func(word string) bool { return slices.Contains(courtesies, word) })
	if len(addresses(text)) > 0 {
		return len(own) > captionWords || strings.Contains(strings.ToLower(text), "waiver")
	}
	return len(own) >= 2
}

// firstReason returns the first detail that says something and fits, or "". A line that ends with a colon goes on in the next.
func (f Checklist) firstReason(fits func(string) bool) string {
	lead := ""
	for _, text := range f.details {
		if saysSomething(text) && fits(lead+text) {
			return lead + text
		}
		lead = ""
		if end := strings.TrimRight(text, "*_ "); strings.HasSuffix(end, ":") || strings.HasSuffix(end, "：") {
			lead = text + " "
		}
	}
	return ""
}

// These words never distinguish items, even if they are rare in a template.
var commonTerms = stems(`a about additional after against agree all an and any are as at be been before below benchmark but by can change checked
	code config confirmed could did do does every first for from general gpu had hardware has have how i if in into is it its like link linked made make
	may meets model more must new no not nothing of on one only or other our out pass passed passes please pr read real request result run running same
	section seen should so some submission such support than that the their them then there these they this those to up use used uses using verified was we were
	what when where which while who why will with without work world would you`)

// terms returns the stems that may tell what a text is about. In scripts that use no spaces, those are pairs of characters.
func terms(text string) map[string]bool {
	set, last := map[string]bool{}, ""
	for _, word := range words(text) {
		if isUnspaced([]rune(word)[0]) {
			if last != "" {
				set[last+word] = true
			}
			last = word
			continue
		}
		last = ""
		if len(word) > 2 && !commonTerms[stem(word)] {
			set[stem(word)] = true
		}
	}
	return set
}

var (
	itemNumbers = lazy.Regexp(`(?i)(\b(items?|box(es)?|checkbox(es)?)\s*#?|^\W*#|条目\s*)\d{1,3}\b(\s*(,|and|&|、|` +
		`和)\s*#?\d{1,3}\b)*|第\s*\d{1,3}(\s*[,、和]\s*\d{1,3})*\s*[条项]|^[\s*_(]*\d{1,3}[)*_]*[:)]\s`)
	digits = lazy.Regexp(`\d+`)
)

// isNamedIn reports whether a reason gives the item's number.
func (item templateItem) isNamedIn(reason string) bool {
	numbers := strings.Join(itemNumbers().FindAllString(norm.NFKC.String(prose(reason)), -1), " ")
	return slices.Contains(digits().FindAllString(numbers, -1), strconv.Itoa(item.number))
}

// isAbout reports whether a detail line gives an item's number, mentions its subject, or shares its rare words.
func (t Template) isAbout(item templateItem, reason string) bool {
	known := group.Filter(subjects, func(s *subject) bool { return s.item().MatchString(item.topic) })
	if item.isNamedIn(reason) || slices.ContainsFunc(known, func(s *subject) bool { return s.isIn(reason) }) {
		return true
	}
	const mostItems, fewTerms = 2, 6 // a rare word is in at most 2 items; a short sentence has at most 6 terms
	shared := 0
	for term := range terms(reason) {
		if item.terms[term] && t.termCounts[term] <= mostItems {
			shared++
		}
	}
	// One shared word proves little for a long sentence. If the sentence has a known subject, a related reason would have matched above.
	if len(item.terms) > fewTerms && len(known) > 0 {
		return shared > 1
	}
	return shared > 0
}

// reasonFor returns the signer's reason for an item, or "". A note on an item serves those nested in it too.
func (t Template) reasonFor(at int, s Checklist) string {
	item := t.items[at]
	for i, other := range t.items[:at+1] {
		if other.number == item.number && strings.HasPrefix(item.topic, other.topic) && s.notes[i] != "" {
			return s.notes[i]
		}
	}
	return s.firstReason(func(reason string) bool { return t.isAbout(item, reason) })
}

// reasonOn returns the signer's reason about a subject, or "". A reason given for an unticked item on that subject counts too.
func (t Template) reasonOn(about *subject, s Checklist) string {
	if reason := s.firstReason(about.isIn); reason != "" {
		return reason
	}
	for i, item := range t.items {
		onSubject := about.item().MatchString(item.topic)
		if note := s.notes[i]; note != "" && (about.isIn(note) || onSubject && !s.boxes[i]) {
			return note
		}
		if reason := s.firstReason(item.isNamedIn); onSubject && reason != "" {
			return reason
		}
	}
	return ""
}

// explains returns the first reason about a subject that one of the signers gives.
func (f Facts) explains(about *subject, signers []Signer) (Evidence, bool) {
	for _, s := range signers {
		if reason := f.Template.reasonOn(about, s.Checklist); reason != "" {
			return Evidence{Text: "The reason by " + quote(s.Author) + ": " + quote(reason), URL: s.URL}, true
		}
	}
	return Evidence{}, false
}

// noteIn returns what a signer added to the item's text, or "" if the addition says nothing.
// It takes the longest run of words that the item lacks, so a few changed words are no note. links are those that the signer added.
func (item templateItem) noteIn(text string, links []string) string {
	own := words(text)
	copiedPair := func(first int) bool {
		return first >= 0 && first+1 < len(own) && item.pairs[pairOf(own[first], own[first+1])]
	}
	var longest []string
	start := 0
	for i := 0; i <= len(own); i++ {
		if i < len(own) && !copiedPair(i-1) && !copiedPair(i) {
			continue
		}
		if i-start > len(longest) {
			longest = own[start:i]
		}
		start = i + 1
	}
	note := spaceBesideHan().ReplaceAllString(strings.Join(longest, " "), "$1")
	reworded := !slices.ContainsFunc(longest, func(word string) bool { return !item.whole[stem(word)] && !commonTerms[stem(word)] })
	if reworded || !saysSomething(note+" "+strings.Join(links, " ")) {
		return ""
	}
	return note
}

func pairOf(first, second string) [2]string { return [2]string{stem(first), stem(second)} }

var spaceBesideHan = lazy.Regexp(` ?(\p{Han}) ?`)
