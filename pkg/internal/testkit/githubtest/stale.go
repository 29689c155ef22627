package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"time"
)

// history is the versions of something, oldest first.
type history[T any] []version[T]

type version[T any] struct {
	at    time.Time
	value T
}

func (h *history[T]) add(hub *Hub, value T) { *h = append(*h, version[T]{hub.instant(), value}) }

func (h history[T]) until(moment time.Time) history[T] {
	if newer := slices.IndexFunc(h, func(v version[T]) bool { return v.at.After(moment) }); newer >= 0 {
		return h[:newer]
	}
	return h
}

// ageKey carries Fault.Age in a request's context.
type ageKey struct{}

// moment returns the time that a stale read shows.
func (r *request) moment() (moment time.Time, stale bool) {
	age, _ := r.Context().Value(ageKey{}).(time.Duration)
	return r.hub.instant().Add(-age), age > 0 && r.Method == http.MethodGet
}

// remember keeps the pull request and its comments as they are now.
func (p *Pull) remember() {
	frozen := *p
	frozen.labels, frozen.past = slices.Clone(p.labels), nil
	frozen.comments = convert(p.comments, func(c *Comment) *Comment {
		copied := *c
		return &copied
	})
	p.past.add(p.repo.hub, &frozen)
}

// asRead goes back no further than the opening.
func (p *Pull) asRead(req *request) *Pull {
	moment, stale := req.moment()
	if !stale || len(p.past) == 0 {
		return p
	}
	return p.past[max(len(p.past.until(moment))-1, 0)].value
}

func (r *request) checksAsRead() []*Check {
	moment, stale := r.moment()
	if !stale {
		return r.repo.checks
	}
	checks := map[int64]*Check{}
	for _, v := range r.repo.pastChecks.until(moment) {
		checks[v.value.ID] = &v.value
	}
	return convert(slices.Sorted(maps.Keys(checks)), func(id int64) *Check { return checks[id] })
}

// tipAsRead goes back no further than the branch's creation.
func (r *request) tipAsRead(branch string) string {
	if p := r.repo.pullFrom(branch); p != nil {
		return p.asRead(r).spec.Head
	}
	former := r.repo.formerTips[branch]
	if moment, stale := r.moment(); stale {
		if left := len(former.until(moment)); left < len(former) {
			return former[left].value
		}
	}
	return r.repo.branches[branch]
}
