package changelog

import (
	"bytes"
	"strings"
)

// markerOf returns the character of the conflict marker that a line is, or 0.
func markerOf(line []byte) byte {
	const width = 7
	if len(line) < width || strings.IndexByte("<|=>", line[0]) < 0 || bytes.Count(line[:width], line[:1]) != width {
		return 0
	}
	return line[0]
}

func hasConflict(data []byte) bool {
	for line := range bytes.Lines(data) {
		if markerOf(line) != 0 {
			return true
		}
	}
	return false
}

// conflictSides returns the two files that conflict markers stand for, or just data.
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
