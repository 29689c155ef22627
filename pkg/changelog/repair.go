package changelog

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Loss is text of the author's that a repair takes out of the history.
type Loss struct {
	Line int // at head
	// Base is "" for a comment that was added.
	Base, Head string
}

// Repair returns base's bytes with head's new entries after them. Corrected links
// are kept, and deleted entries come back. head may hold conflict markers, and
// entries that are indented by mistake. The caller decides whether the losses are acceptable.
func Repair(base, head []byte) (repaired []byte, losses []Loss, err error) {
	if _, err := Parse(base); err != nil {
		return nil, nil, fmt.Errorf("the base's changelog does not parse, so there is nothing sound to append to: %w", err)
	}
	if change, err := Compare(base, head); err == nil && change.Appended() && len(conflictSides(head)) == 1 {
		return withFinalNewline(head), nil, nil
	}
	repaired = base
	var added []block
	for _, side := range conflictSides(head) {
		if _, err := Parse(side); err != nil {
			side = outdentEntries(side)
		}
		change, err := Compare(base, side)
		if err != nil {
			return nil, nil, err
		}
		blocks, lost, err := takeApart(base, side, change)
		if err != nil {
			return nil, nil, err
		}
		added = append(added, missingFrom(added, blocks)...)
		losses = append(losses, slices.DeleteFunc(lost, func(l Loss) bool {
			return slices.ContainsFunc(losses, func(o Loss) bool { return o.Head == l.Head })
		})...)
		repaired = relink(repaired, change.Relinked)
	}
	repaired, err = appendBlocks(repaired, added)
	return repaired, losses, err
}

// Merge returns first with the entries that second added to ancestor. It is false
// when second did more to the history than that and correcting links.
func Merge(ancestor, first, second []byte) (merged []byte, ok bool) {
	change, err := Compare(ancestor, second)
	if err != nil || change.BaseUnreadable || len(change.Rewrites) > 0 {
		return nil, false
	}
	blocks, losses, err := takeApart(ancestor, second, change)
	own, ownErr := Compare(ancestor, first)
	if err != nil || ownErr != nil || len(losses) > 0 {
		return nil, false
	}
	var present []block
	for _, entry := range own.New {
		present = append(present, block{entry: entry})
	}
	merged = relink(first, change.Relinked)
	if len(change.Relinked) > 0 && bytes.Equal(merged, first) {
		return nil, false // both sides changed that entry
	}
	merged, err = appendBlocks(merged, missingFrom(present, blocks))
	return merged, err == nil
}

// block is a new entry's text, with its comments and with LF line ends.
type block struct {
	entry Entry
	text  string
}

func missingFrom(present, blocks []block) []block {
	return slices.DeleteFunc(blocks, func(b block) bool {
		return slices.ContainsFunc(present, func(p block) bool { return whole(p.entry) == whole(b.entry) })
	})
}

func linesOf(data []byte) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), "\n")
}

// span returns the index of an entry's first line and of the line after its last.
func span(lines []string, entry Entry) (start, end, indent int) {
	start = min(entry.Line, len(lines)) - 1
	for start > 0 && !strings.HasPrefix(strings.TrimSpace(lines[start]), "-") {
		start--
	}
	indent = indentOf(lines[start])
	for end = start + 1; end < len(lines); end++ {
		if content := strings.TrimSpace(lines[end]); content != "" && content[0] != '#' && indentOf(lines[end]) <= indent {
			break
		}
	}
	for end > start+1 && (strings.TrimSpace(lines[end-1]) == "" || indentOf(lines[end-1]) <= indent) {
		end--
	}
	return start, end, indent
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func textOf(lines []string, entry Entry) string {
	start, end, _ := span(lines, entry)
	return strings.Join(lines[start:end], "\n") + "\n"
}

var comment = regexp.MustCompile(`(?:^|\s)(#.*?)["'\s]*$`)

// takeApart cuts the new entries out of head, and finds what else of the author's is in it.
func takeApart(base, head []byte, change *Change) (blocks []block, losses []Loss, err error) {
	lines, baseLines := linesOf(head), linesOf(base)
	isNewComment := func(line string) bool {
		match := comment.FindStringSubmatch(line)
		return match != nil && !bytes.Contains(base, []byte(match[1]))
	}
	isOwnLine := func(i int) bool { return strings.HasPrefix(strings.TrimSpace(lines[i]), "#") && isNewComment(lines[i]) }
	accounted := make([]bool, len(lines))
	account := func(start, end int) { copy(accounted[start:end], slices.Repeat([]bool{true}, end-start)) }
	for _, entry := range change.New {
		start, end, indent := span(lines, entry)
		if !strings.HasPrefix(strings.TrimSpace(lines[start]), "-") || accounted[start] {
			return nil, nil, &yamlx.Error{Line: entry.Line, Message: "The entry does not start a line with `-`, so it cannot be moved. Write it in block style."}
		}
		for start > 0 && !accounted[start-1] && isOwnLine(start-1) {
			start--
		}
		account(start, end)
		blocks = append(blocks, block{entry, outdent(lines[start:end], indent)})
	}
	edited := slices.DeleteFunc(slices.Clone(change.Rewrites), func(r Rewrite) bool { return r.Kind != Edited })
	for _, rewrite := range edited {
		start, end, _ := span(lines, rewrite.Head)
		account(start, end)
		losses = append(losses, Loss{rewrite.Line, textOf(baseLines, rewrite.Base), textOf(lines, rewrite.Head)})
	}
	for i, line := range lines {
		repeated := slices.ContainsFunc(change.Duplicates, func(d yamlx.Duplicate) bool { return d.Line == i+1 || d.FirstLine == i+1 })
		switch {
		case accounted[i] || !repeated && !isNewComment(line):
		case isOwnLine(i) && len(blocks) > 0 && indentOf(line) == 0:
			blocks[len(blocks)-1].text += line + "\n"
		default:
			losses = append(losses, Loss{Line: i + 1, Head: line + "\n"})
		}
	}
	return blocks, losses, nil
}

func outdent(lines []string, by int) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line[min(by, indentOf(line)):] + "\n")
	}
	return text.String()
}

func lineEnd(data []byte) string {
	if bytes.Contains(data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func withFinalNewline(data []byte) []byte {
	if len(data) == 0 || bytes.HasSuffix(data, newline) {
		return data
	}
	return append(bytes.Clone(data), lineEnd(data)...)
}

// Append returns the changelog with an entry's text after it, set off by a blank line.
func Append(changelog []byte, entry string) []byte {
	out, end := bytes.Clone(withFinalNewline(changelog)), lineEnd(changelog)
	body := bytes.TrimSuffix(out, newline)
	if last := body[bytes.LastIndexByte(body, '\n')+1:]; len(bytes.TrimSpace(last)) > 0 {
		out = append(out, end...)
	}
	return append(out, strings.ReplaceAll(entry, "\n", end)...)
}

// appendBlocks proves its own result, so that a case it did not foresee loses nothing.
func appendBlocks(history []byte, blocks []block) ([]byte, error) {
	var texts []string
	for _, b := range blocks {
		texts = append(texts, b.text)
	}
	out := withFinalNewline(history)
	if len(blocks) > 0 {
		out = Append(history, strings.Join(texts, "\n"))
	}
	change, err := Compare(history, out)
	if err != nil || !change.Appended() || !slices.EqualFunc(change.New, blocks, func(e Entry, b block) bool { return whole(e) == whole(b.entry) }) {
		return nil, errors.New("the new entries would not mean the same at the end of the file; move them by hand")
	}
	return out, nil
}

// conflictSides returns the two files that conflict markers stand for, or just data.
func conflictSides(data []byte) [][]byte {
	var ours, theirs []byte
	section := byte(0)
	for line := range bytes.Lines(data) {
		marker := len(line) >= 7 && bytes.Count(line[:7], line[:1]) == 7
		switch {
		case marker && line[0] == '>':
			section = 0
		case marker && (line[0] == '<' || line[0] == '=' || line[0] == '|'):
			section = line[0]
		case section == 0:
			ours, theirs = append(ours, line...), append(theirs, line...)
		case section == '<':
			ours = append(ours, line...)
		case section == '=':
			theirs = append(theirs, line...)
		}
	}
	if bytes.Equal(ours, data) {
		return [][]byte{data}
	}
	return [][]byte{ours, theirs}
}

var indentedEntry = regexp.MustCompile(`^ +- config-keys:`)

// outdentEntries mends an entry that is indented as a whole, or in its first line only.
func outdentEntries(data []byte) []byte {
	lines := linesOf(data)
	for i, line := range lines {
		if !indentedEntry.MatchString(line) {
			continue
		}
		indent, end := indentOf(line), i+1
		for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) > 0 && !indentedEntry.MatchString(lines[end])) {
			end++
		}
		if slices.ContainsFunc(lines[i+1:end], func(l string) bool { return strings.TrimSpace(l) != "" && indentOf(l) <= indent }) {
			end = i + 1
		}
		copy(lines[i:end], strings.Split(outdent(lines[i:end], indent), "\n"))
	}
	return []byte(strings.Join(lines, lineEnd(data)))
}
