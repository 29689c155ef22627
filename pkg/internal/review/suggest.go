package review

import (
	"regexp"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// fixer turns a finding's line into the right one. It is false when it cannot be sure.
type fixer func(line string) (string, bool)

// replacing swaps a word that stands just once in the line.
func replacing(old, with string) fixer {
	return func(line string) (string, bool) {
		at := regexp.MustCompile(`(?:^|[\s"'\[{,])(`+regexp.QuoteMeta(strings.ToValidUTF8(old, ""))+`)(?:$|[\s"'\]},:])`).FindAllStringSubmatchIndex(line, 2)
		if len(at) != 1 {
			return "", false
		}
		return line[:at[0][2]] + with + line[at[0][3]:] + "\n", true
	}
}

// endingTheLine needs an empty line after the text: GitHub keeps a file's
// missing newline when it applies a suggestion.
func endingTheLine(line string) (string, bool) { return line + "\n\n", true }

// deletingField removes a line that holds one field with a plain value, and no more.
func deletingField(key string) fixer {
	return func(line string) (string, bool) {
		value, isField := strings.CutPrefix(strings.TrimSpace(line), key+": ")
		return "", isField && !strings.ContainsAny(value, "#,{}[]|>&")
	}
}

var (
	flowConcList  = lazy.Regexp(`conc-list:\s*\[\s*([\d,\s]*\d)[\s,]*\]`)
	blockListItem = lazy.Regexp(`^\s*- \d+\s*$`)
)

// droppingRepeats removes the repeated values of one row's conc-list.
func droppingRepeats(line string) (string, bool) {
	at := flowConcList().FindAllStringSubmatchIndex(line, 2)
	if len(at) != 1 {
		return "", blockListItem().MatchString(line)
	}
	var values []string
	seen := map[string]bool{}
	for value := range strings.SplitSeq(line[at[0][2]:at[0][3]], ",") {
		value = strings.TrimSpace(value)
		if !seen[value] {
			seen[value], values = true, append(values, value)
		}
	}
	return line[:at[0][2]] + strings.Join(values, ", ") + line[at[0][3]:] + "\n", true
}
