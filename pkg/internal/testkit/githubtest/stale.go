package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// moment returns the time that a stale read shows.
func (r *request) moment() (moment time.Time, stale bool) {
	age := standin.Age(r.Request)
	return r.hub.instant().Add(-age), age > 0 && r.Method == http.MethodGet
}

// remember keeps the pull request and its comments as they are now.
func (p *Pull) remember() {
	frozen := *p
	frozen.Labels, frozen.past = slices.Clone(p.Labels), nil
	frozen.Comments = group.Map(p.Comments, func(c *Comment) *Comment { return new(*c) })
	p.past.Add(p.repo.hub.instant(), &frozen)
}

// asRead goes back no further than the opening.
func (p *Pull) asRead(req *request) *Pull {
	moment, stale := req.moment()
	if !stale || len(p.past) == 0 {
		return p
	}
	return p.past.At(moment)
}

func (r *request) checksAsRead() []*Check {
	moment, stale := r.moment()
	if !stale {
		return r.repo.checks
	}
	checks := map[int64]*Check{}
	for _, v := range r.repo.pastChecks.Until(moment) {
		checks[v.Value.ID] = &v.Value
	}
	return group.Map(slices.Sorted(maps.Keys(checks)), func(id int64) *Check { return checks[id] })
}

// tipAsRead goes back no further than the branch's creation.
func (r *request) tipAsRead(branch string) string {
	if p := r.repo.pullFrom(branch); p != nil {
		return p.asRead(r).PullSpec.Head
	}
	former := r.repo.formerTips[branch]
	if moment, stale := r.moment(); stale {
		if left := len(former.Until(moment)); left < len(former) {
			return former[left].Value
		}
	}
	return r.repo.branches[branch]
}
