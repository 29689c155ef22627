package github

import "testing"

func TestParseQueueRef(t *testing.T) {
	for ref, want := range map[string]QueueEntry{
		"refs/heads/gh-readonly-queue/main/pr-12-0a1b":        {"gh-readonly-queue/main/pr-12-0a1b", 12, "0a1b"},
		"refs/heads/gh-readonly-queue/v1/pr-3-ab/pr-12-0a1b":  {"gh-readonly-queue/v1/pr-3-ab/pr-12-0a1b", 12, "0a1b"},
		"refs/heads/gh-readonly-queue/main/pr-0-0a1b":         {},
		"refs/heads/gh-readonly-queue/main/pr-99999999999-0a": {},
		"refs/heads/gh-readonly-queue/ma\x00in/pr-12-0a1b":    {},
		"refs/heads/gh-readonly-queue/main/pr-12":             {},
		"refs/heads/main/pr-12-0a1b":                          {},
		"":                                                    {},
	} {
		if got := ParseQueueRef(ref); got != want {
			t.Errorf("%q: got %+v", ref, got)
		}
	}
}
