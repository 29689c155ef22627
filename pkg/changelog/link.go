package changelog

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var repositoryInLink = regexp.MustCompile(`(https://[\w.:-]+/[\w.-]+/[\w.-]+)/pull\b`)

// RepositoryURL returns the web address of the repository in the last link of a
// changelog or any part of one, or "".
func RepositoryURL(text []byte) string {
	const recent = 64 << 10
	matches := repositoryInLink.FindAllSubmatch(text[max(len(text)-recent, 0):], -1)
	if len(matches) == 0 {
		return ""
	}
	return string(matches[len(matches)-1][1])
}

// FillLinks gives a link to each new entry of head that does not name that pull request.
func FillLinks(base, head []byte, link string) ([]byte, error) {
	change, err := Compare(base, head)
	if err != nil {
		return nil, err
	}
	wanted, _ := LinkNumber(link)
	for _, entry := range slices.Backward(change.New) {
		if number, _ := LinkNumber(entry.Link()); number != wanted {
			head = setLink(head, entry, link)
		}
	}
	return head, nil
}

// setLink leaves an entry alone if its link is written in some unusual way.
func setLink(data []byte, entry Entry, link string) []byte {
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
		lines[field.Line-1] = emptyLink.ReplaceAllLiteral(lines[field.Line-1], []byte("pr-link: "+link))
	default:
		line := lines[field.Value.Line-1]
		from := max(bytes.Index(line, []byte("pr-link")), 0)
		lines[field.Value.Line-1] = slices.Concat(line[:from], bytes.Replace(line[from:], []byte(entry.Link()), []byte(link), 1))
	}
	out := bytes.Join(lines, nil)
	if _, err := Parse(out); err != nil {
		return data
	}
	return out
}

var emptyLink = regexp.MustCompile(`pr-link:([ \t]*(""|''|~|null))?`)

// relink carries corrected links over to another version of the history.
func relink(data []byte, pairs []Pair) []byte {
	if len(pairs) == 0 {
		return data
	}
	file, err := Parse(data)
	if err != nil {
		return data
	}
	corrected := map[string]string{}
	for _, pair := range pairs {
		if !IsPlaceholder(pair.Head.Link()) { // that would be a stale copy, and no correction
			corrected[whole(pair.Base)] = pair.Head.Link()
		}
	}
	for _, entry := range slices.Backward(file.Entries) {
		if link := corrected[whole(entry)]; link != "" {
			data = setLink(data, entry, link)
		}
	}
	return data
}
