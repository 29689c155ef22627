package change

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Marker is a conflict marker that a file gains.
type Marker struct {
	Line int
	Text string
	// Unreadable is set instead if the file could not be searched.
	Unreadable bool
}

func (c *Change) findMarker(file string) Marker {
	data, err := c.Head.read(file, repo.ErrUnreadable)
	found := markersIn(data)
	if len(found) == 0 {
		return Marker{Unreadable: errors.Is(err, repo.ErrUnreadable)}
	}
	old := markersIn(c.Base.Text(c.BasePath(file)))
	return cmp.Or(group.Introduced(old, found, func(m Marker) string { return m.Text })...)
}

func markersIn(data []byte) []Marker {
	if repo.IsBinary(data) {
		return nil
	}
	var found []Marker
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			found = append(found, Marker{Line: number, Text: string(bytes.TrimSpace(line))})
		}
	}
	return found
}
