package merge

import (
	"maps"
	"slices"
	"time"
)

// SlowerCurves are the curves that a sweep found slower than their baselines. A merge must be requested after they were shown.
type SlowerCurves struct {
	// Names is keyed by an id that changes when a curve is measured again.
	Names map[string]string `json:"names"`
	// Since is when the latest of them was first shown.
	Since time.Time `json:"since"`
}

// With returns the record once the given curves are shown.
func (s SlowerCurves) With(names map[string]string, now time.Time) SlowerCurves {
	for id := range names {
		if s.Names[id] == "" {
			s.Since = now.Truncate(time.Second) // as GitHub's times are
		}
	}
	s.Names = names
	return s
}

// visibleAt returns the ids of the curves that a person could see at a time.
func (s SlowerCurves) visibleAt(at time.Time) []string {
	if at.Before(s.Since) {
		return nil
	}
	return slices.Sorted(maps.Keys(s.Names))
}

// waits is empty if the request accepted all the curves.
func (s SlowerCurves) waits(request Request) []Wait {
	var unseen []string
	for id, name := range s.Names {
		if !slices.Contains(request.AcceptedSlower, id) {
			unseen = append(unseen, name)
		}
	}
	if len(unseen) == 0 {
		return nil
	}
	return []Wait{{Reason: Slower, Names: slices.Sorted(slices.Values(unseen))}}
}
