package scenario

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/app/setup"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// answering returns the App with other answers than the stand-in's, by the path after the repository's.
func (w *world) answering(answers map[string]string) *github.App {
	w.t.Helper()
	hub, err := url.Parse(w.Hub.URL)
	w.must(err)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: hub.Scheme, Host: hub.Host}))
	for path, answer := range answers {
		routes.HandleFunc(hub.Path+"/repos/"+w.Repo.FullName()+path, func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, answer) })
	}
	front := httptest.NewServer(routes)
	w.t.Cleanup(front.Close)
	credentials := w.Config.GitHub
	credentials.URL = front.URL + hub.Path
	app, err := github.NewApp(credentials)
	w.must(err)
	return app
}

func TestTheDoctorTellsWhatMergingLacks(t *testing.T) {
	t.Parallel()
	type texts = map[string]string
	const noWorkflows = "warning The installation lacks `workflows: write`"
	merging, hearing := texts{"contents": "write", "statuses": "read", "workflows": "write"}, texts{"merge_queues": "read"}
	queue := texts{"/rules/branches/main": `[{"type": "deletion"}, {"type": "merge_queue", "parameters": {"merge_method": "SQUASH"}}]`}
	onlyRebase := texts{"/rules/branches/v1/lts": `[{"type": "pull_request", "parameters": {"allowed_merge_methods": ["rebase"]}}]`}
	noSquash := texts{"": `{"default_branch": "main", "allow_squash_merge": false, "allow_merge_commit": true}`}
	for name, c := range map[string]struct {
		settings         string
		granted, answers texts
		subscribed       bool
		want             []string
	}{
		"nothing is on":   {},
		"sync, read only": {settings: "merge: {sync: true}", want: []string{"error The installation lacks `contents: write`", noWorkflows}},
		"sync":            {settings: "merge: {sync: true}", granted: texts{"contents": "write"}, want: []string{noWorkflows}},
		"merge, read only": {settings: "merge: {method: squash}", want: []string{
			"error The installation lacks `contents: write`", "error The installation lacks `statuses: read`", noWorkflows,
		}},
		"merge":              {settings: "merge: {method: merge, follow: sweep.yml}", granted: merging, answers: noSquash, want: []string{"off"}},
		"a missing workflow": {settings: "merge: {method: merge, follow: gone.yml}", granted: merging, want: []string{"error `merge.follow` names `gone.yml`"}},
		"a forbidden method": {settings: "merge: {method: squash}", granted: merging, answers: noSquash,
			want: []string{"error `merge.method` is `squash`, which the repository"}},
		"a ruleset's methods": {settings: "merge: {method: squash}\nbranches: v1/lts", granted: merging, answers: onlyRebase,
			want: []string{"error `merge.method` is `squash`, which a ruleset of `v1/lts`"}},
		"merge under a queue": {settings: "merge: {method: squash}", granted: merging, answers: queue,
			want: []string{"warning `main` has a merge queue, so GitHub would refuse", "lacks `merge_queues: read`"}},
		"an unheard queue": {granted: hearing, answers: queue,
			want: []string{"warning `main` has a merge queue, which stalls if it requires sweepgate's checks: the App is not subscribed"}},
		"a queue": {granted: hearing, answers: queue, subscribed: true, want: []string{"off"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newIdleWorld(t, files{config.Path: "sweep: {workflow: sweep.yml}\n" + c.settings + "\n"})
			w.Hub.Configure(func(o *githubtest.Options) {
				if maps.Copy(o.Permissions, c.granted); c.subscribed {
					o.Events = append(o.Events, "merge_group")
				}
			})
			remarks, err := setup.Examine(t.Context(), w.answering(c.answers), nil, w.Repo.Owner, w.Repo.Name)
			w.must(err)
			var got []string
			for _, remark := range remarks {
				if strings.HasPrefix(remark.Topic, "merge") || remark.Level == config.Error {
					got = append(got, fmt.Sprint(remark.Level, " ", remark.Text))
				}
			}
			if len(got) != len(c.want) {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			for i, want := range c.want {
				contains(t, got[i], want)
			}
		})
	}
}
