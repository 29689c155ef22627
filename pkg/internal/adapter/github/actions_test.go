package github

import "testing"

func TestAJobsNoteIsFoundBehindAPageOfWarnings(t *testing.T) {
	server := replying(
		listPage(`[{"annotation_level": "warning", "message": "deprecated"}]`, "page=2"),
		reply{status: 200, body: `[{"annotation_level": "failure", "message": "exceeded the maximum execution time"}]`},
	)
	notes, err := (&Repo{conn: connectTo(server)}).JobNotes(t.Context(), 1)
	if notes != "exceeded the maximum execution time\n" || err != nil {
		t.Errorf("got %q, %v", notes, err)
	}
}
