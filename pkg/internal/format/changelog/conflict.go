package changelog

import (
	"bytes"
	"slices"
	"strings"
)

// markerOf returns '<', '|', '=' or '>' if a line is a conflict marker, and otherwise 0.
func markerOf(line []byte) byte {
	const width = 7
	if len(line) < width || strings.IndexByte("<|=>", line[0]) < 0 || bytes.Count(line[:width], line[:1]) != width {
		return 0
	}
	return line[0]
}

func hasConflict(data []byte) bool {
	return slices.ContainsFunc(bytes.Split(data, newline), func(line []byte) bool { return markerOf(line) != 0 })
}

// conflictSides splits a file with conflict markers into our version and theirs. A file without markers is returned alone.
func conflictSides(data []byte) [][]byte {
	var ours, theirs []byte
	section := byte(0)
	for line := range bytes.Lines(data) {
		marker := markerOf(line)
		switch {
		case marker == '>':
			section = 0
		case marker != 0:
			section = marker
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
