package changelog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var repositoryInLink = lazy.Regexp(`(https://[\w.:-]+/[\w.-]+/[\w.-]+)/pull\b`)

// RepositoryURL returns the repository's web address, taken from the last link in a changelog's text. It returns "" if there is no link.
func RepositoryURL(text []byte) string {
	const recent = 64 << 10
	matches := repositoryInLink().FindAllSubmatch(text[max(len(text)-recent, 0):], -1)
	if len(matches) == 0 {
		return ""
	}
	return string(matches[len(matches)-1][1])
}

func lacksLink(e Entry) bool { return e.Link() == "" || IsPlaceholder(e.Link()) }

func samePull(a, b string) bool {
	first, isLink := LinkNumber(a)
	second, _ := LinkNumber(b)
	return isLink && first == second
}

// fillPlaceholders sets link on each new entry of head that has no link or a placeholder. It does nothing if link is "".
func fillPlaceholders(base, head []byte, link string) ([]byte, error) {
	if link == "" {
		return head, nil
	}
	change, err := Compare(base, head)
	if err != nil {
		return nil, err
	}
	return setLinks(head, group.Map(group.Filter(change.New, lacksLink), func(entry Entry) linkEdit { return linkEdit{entry, link} }))
}

// linkEdit is an entry and its new link.
type linkEdit struct {
	entry Entry
	link  string
}

// setLinks sets the links. It parses the result, and fails if anything else has changed.
func setLinks(data []byte, links []linkEdit) ([]byte, error) {
	if len(links) == 0 {
		return data, nil
	}
	slices.SortFunc(links, func(a, b linkEdit) int { return a.entry.Line - b.entry.Line })
	out, wanted := data, map[int]string{}
	for _, l := range slices.Backward(links) {
		out, wanted[l.entry.Line] = writeLink(out, l.entry, l.link), l.link
	}
	// The entries above the first link are untouched, and need no parsing.
	start, _, _ := span(linesOf(data), links[0].entry)
	history := bytes.Join(slices.Collect(bytes.Lines(data))[:start], nil)
	before, beforeErr := Compare(history, data)
	after, afterErr := Compare(history, out)
	asWanted := func(was, is Entry) bool {
		link := cmp.Or(wanted[was.Line], was.Link())
		delete(wanted, was.Line)
		return withoutLink(was) == withoutLink(is) && is.Link() == link
	}
	if beforeErr != nil || afterErr != nil || !slices.EqualFunc(before.New, after.New, asWanted) || len(wanted) > 0 {
		return nil, links[0].entry.mergeError("The link of the %s or of a later one is written in a way that cannot be changed safely. " +
			"Write `pr-link:` and the address on a line of their own.")
	}
	return out, nil
}

// writeLink edits the text of one link. It leaves data as it is if the entry is written in an unusual way.
func writeLink(data []byte, entry Entry, link string) []byte {
	lines := slices.Collect(bytes.Lines(data))
	field, has := entry.Source.Field("pr-link")
	switch {
	case len(entry.Source.Fields()) == 0 || has && field.Value.Line > len(lines):
		return data
	case !has:
		start, end, indent := span(linesOf(data), entry)
		lines[end-1] = withFinalNewline(lines[end-1])
		if bytes.Contains(lines[start], []byte("{")) {
			return data
		}
		lines = slices.Insert(lines, end, []byte(strings.Repeat(" ", indent+2)+"pr-link: "+link+lineEnd(data)))
	case field.Value.Is(yamlx.Null) || entry.Link() == "":
		lines[field.Line-1] = emptyLink().ReplaceAllLiteral(lines[field.Line-1], []byte("pr-link: "+link))
	default:
		line := lines[field.Value.Line-1]
		from := max(bytes.Index(line, []byte("pr-link")), 0)
		lines[field.Value.Line-1] = slices.Concat(line[:from], bytes.Replace(line[from:], []byte(entry.Link()), []byte(link), 1))
	}
	return bytes.Join(lines, nil)
}

var emptyLink = lazy.Regexp(`pr-link:([ \t]*(""|''|~|null))?`)
