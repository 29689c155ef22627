package signoff

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const maxTemplateItems = 200

// Template is the checklist that signers must fill in.
type Template struct {
	// Problem says why it cannot be used, or is "".
	Problem string

	items []templateItem
	// boilerplate holds the folded lines that are no items. addresses holds the template's links.
	boilerplate map[string]bool
	addresses   []string
	// stemCounts tells how many items have a stem, and termCounts how many have a term in their first sentence.
	stemCounts, termCounts map[string]int
}

type templateItem struct {
	// topic is the first sentences of the item's parents, followed by its own.
	topic string
	// name is its first sentence, and start is that sentence folded.
	name, start string
	// whole holds the stems of its text, and opening those of its first sentence.
	whole, opening map[string]bool
	// number counts from 1. A nested item has its parent's.
	number int
	// terms come from its first sentence. pairs holds every two neighbouring words of its text.
	terms map[string]bool
	pairs map[[2]string]bool
}

// ParseTemplate reads the first fenced block of the checklist file.
func ParseTemplate(file []byte) Template {
	if problem := encodingProblem(file); problem != "" {
		return Template{Problem: problem}
	}
	block, found := pull.FirstFencedBlock(string(file))
	if !found {
		return Template{Problem: "it has no fenced block. Put the template between two lines of three backticks"}
	}
	t := Template{boilerplate: map[string]bool{}, addresses: addresses(block), stemCounts: map[string]int{}, termCounts: map[string]int{}}
	var parents []entry
	number := 0
	for _, e := range entries(strings.Split(block, "\n")) {
		if !e.box {
			t.boilerplate[folded(e.text)] = true
			continue
		}
		parents = append(slices.DeleteFunc(parents, func(parent entry) bool { return parent.indent >= e.indent }), e)
		if len(parents) == 1 {
			number++
		}
		item := newItem(e.text, number)
		for term := range item.terms {
			t.termCounts[term]++
		}
		for _, parent := range parents {
			item.topic += folded(firstSentence(parent.text)) + " "
		}
		for stem := range item.whole {
			t.stemCounts[stem]++
		}
		if len(item.opening) > 0 {
			t.items = append(t.items, item)
		}
		if len(t.items) > maxTemplateItems || len(parents) > maxTemplateItems {
			return Template{Problem: "it is past the limit of 200 items. Shorten it"}
		}
	}
	if len(t.items) == 0 {
		t.Problem = "its first fenced block has no item. Write each as `- [ ] Text`"
	}
	return t
}

func newItem(text string, number int) templateItem {
	name := firstSentence(text)
	item := templateItem{
		name: name, start: folded(name), whole: stems(text), opening: stems(name),
		number: number, terms: terms(name), pairs: map[[2]string]bool{},
	}
	all := words(text)
	for i := 1; i < len(all); i++ {
		item.pairs[pairOf(all[i-1], all[i])] = true
	}
	return item
}

// entry is a checkbox with its text, or any other line.
type entry struct {
	box, ticked bool
	indent      int
	text        string
}

var (
	checkbox = lazy.Regexp(`(?i)^([\s\pZ]*)(?:[-*+•]|\d+[.)])?[\s\pZ~]*` +
		`(?:\\?[\[【［][\s\pZ]*(?:([x✓✔√ｘ])|n/?a|[-~])?[\s\pZ]*\\?[\]】］]|([✅☑])|☐)(.*)$`)
	bullet = lazy.Regexp(`^\s*([-*+•]|\d+[.)])\s`)
)

// entries joins the indented lines that continue an item to it.
func entries(lines []string) []entry {
	var all []entry
	for _, text := range lines {
		match := checkbox().FindStringSubmatch(text)
		continues := len(all) > 0 && all[len(all)-1].box && strings.HasPrefix(text, " ") && !bullet().MatchString(text) && !detailHeading().MatchString(text)
		switch {
		case match != nil:
			all = append(all, entry{true, match[2]+match[3] != "", len(strings.ReplaceAll(match[1], "\t", "    ")), match[4]})
		case continues:
			all[len(all)-1].text += " " + text
		default:
			all = append(all, entry{text: text})
		}
	}
	return all
}

// A signer's item must have this share of a template item's words, by weight.
const likeness = 0.7

// match returns the index of the item that a signer's text stands for, or -1.
// Signers add notes, and replace a later sentence by a link.
func (t Template) match(text string) int {
	own, plain := stems(text), folded(text)
	best, bestScore := -1, 0.0
	for i, item := range t.items {
		whole, opening := t.share(item.whole, own), t.share(item.opening, own)
		score := whole + opening + t.share(own, item.whole)
		if strings.HasPrefix(plain, item.start) {
			score++ // the text starts like the item, whatever a note adds
		}
		if max(whole, opening) >= likeness && score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// share returns how much of wanted is in have. A stem weighs less the more items have it, and nothing if none has it.
func (t Template) share(wanted, have map[string]bool) float64 {
	var found, all int // in thousandths, so that the order of adding cannot matter
	for stem := range wanted {
		count := t.stemCounts[stem]
		weight := 1000 * min(count, 1) / max(count, 1)
		all += weight
		if have[stem] {
			found += weight
		}
	}
	return float64(found) / float64(max(all, 1))
}
