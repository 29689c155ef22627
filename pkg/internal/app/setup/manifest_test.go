package setup

import (
	"maps"
	"slices"
	"testing"
)

func TestFurtherPermissionsAreAskedForOnlyOnRequest(t *testing.T) {
	for app, further := range map[App]map[string]string{
		{}:                                  {},
		{Merge: true}:                       {"contents": "write", "statuses": "read"},
		{MergeQueue: true}:                  {"merge_queues": "read"},
		{Merge: true, MergeQueue: true}:     {"contents": "write", "statuses": "read", "merge_queues": "read"},
		{Merge: true, Workflows: true}:      {"contents": "write", "statuses": "read", "workflows": "write"},
		{Merge: true, RequiredChecks: true}: {"contents": "write", "statuses": "write"},
	} {
		want := map[string]string{"actions": "write", "checks": "write", "pull_requests": "write", "contents": "read", "issues": "read", "metadata": "read"}
		maps.Copy(want, further)
		if got := app.manifest(""); !maps.Equal(got.Permissions, want) || slices.Contains(got.Events, "merge_group") != app.MergeQueue {
			t.Errorf("%+v asks for %v and %v", app, got.Permissions, got.Events)
		}
	}
}
