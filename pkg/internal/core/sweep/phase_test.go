package sweep_test

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

func TestPhase(t *testing.T) {
	stages := []sweep.Sweep{
		{},
		{Dispatch: sweep.Dispatch{Sends: 1}},
		{Dispatch: sweep.Dispatch{Sends: 1}, Progress: sweep.Progress{RunID: 7}},
		{Progress: sweep.Progress{RunID: 7, Outcome: sweep.Failed}},
		{Progress: sweep.Progress{RunID: 7, Outcome: sweep.Passed}},
		{Dispatch: sweep.Dispatch{Sends: 1}, Progress: sweep.Progress{Outcome: sweep.Refused}},
	}
	const pending, searching, running, cancelling, rerunning, ended = sweep.Pending, sweep.Searching, sweep.Running, sweep.Cancelling, sweep.Rerunning, sweep.Ended
	for _, c := range []struct {
		name  string
		stop  *sweep.Stop
		rerun *sweep.Rerun
		want  []sweep.Phase // at each stage
	}{
		{"left alone", nil, nil, []sweep.Phase{pending, searching, running, ended, ended, ended}},
		{"stopped", &sweep.Stop{Through: 1}, nil, []sweep.Phase{cancelling, cancelling, cancelling, ended, ended, ended}},
		{"rerun", nil, &sweep.Rerun{After: 1}, []sweep.Phase{pending, searching, running, rerunning, rerunning, rerunning}},
		{"rerun after a stop", &sweep.Stop{Through: 1}, &sweep.Rerun{After: 1}, []sweep.Phase{pending, searching, running, rerunning, rerunning, rerunning}},
		{"stop of a rerun", &sweep.Stop{Through: 2}, &sweep.Rerun{After: 1}, []sweep.Phase{cancelling, cancelling, cancelling, cancelling, cancelling, cancelling}},
	} {
		for i, s := range stages {
			s.Stop, s.Rerun = c.stop, c.rerun
			want := c.want[i]
			if s.Phase() != want {
				t.Errorf("%s, stage %d: got %s, want %s", c.name, i, s.Phase(), want)
			}
			if s.Live() != (want != ended) || s.Stopping() != (want == cancelling) || s.Passed() != (want == ended && s.Outcome == sweep.Passed) {
				t.Errorf("%s, stage %d: live %t, stopping %t, green %t", c.name, i, s.Live(), s.Stopping(), s.Passed())
			}
		}
	}
}
