package changelog

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// FileName returns the name of a pull request's entry file, or a placeholder if pr is 0.
func FileName(pr int) string {
	if pr == 0 {
		return "XXX.yaml"
	}
	return strconv.Itoa(pr) + ".yaml"
}

// IsEntryFile reports whether a file is a YAML file directly in the folder of entry files. folder is "" if there is none.
func IsEntryFile(folder, file string) bool {
	return folder != "" && path.Dir(file) == folder && slices.Contains([]string{".yaml", ".yml"}, path.Ext(file))
}

// HasPlaceholderName reports whether an entry file's name is like XXX.yaml.
func HasPlaceholderName(file string) bool {
	return IsPlaceholder(strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// ToEntryFile converts the one entry that head appends to base into the content of an entry file.
// It keeps the comments and drops the link. It returns nil if there is no new entry.
func ToEntryFile(base, head []byte) ([]byte, error) {
	base = withFinalNewline(base)
	change, err := Compare(base, head)
	switch {
	case err != nil || len(change.New) == 0:
		return nil, err
	case len(change.New) > 1:
		return nil, fmt.Errorf("a pull request now has one entry, in a file of its own, and this change has %d; join them into one", len(change.New))
	case !bytes.HasPrefix(head, base):
		return nil, errors.New("the list is frozen, and this change does more to it than append an entry; undo the rest")
	}
	entry, lines := change.New[0], linesOf(head)
	link, _ := entry.Source.Field("pr-link")
	var text strings.Builder
	for i := bytes.Count(base, newline); i < len(lines); i++ {
		line := lines[i]
		if rest, opens := strings.CutPrefix(line, "- "); opens {
			line = "  " + rest
		}
		if i+1 != link.Line {
			text.WriteString(strings.TrimPrefix(line, "  ") + "\n")
		} else if _, comment, has := strings.Cut(line, " #"); has {
			text.WriteString("#" + comment + "\n")
		}
	}
	file := []byte(strings.Trim(text.String(), "\n") + "\n")
	if doc, err := yamlx.Parse(file); err != nil || doc.Root.Canonical() != withoutLink(entry) {
		return nil, errors.New("the new entry would not mean the same in a file of its own; move it by hand")
	}
	return file, nil
}
