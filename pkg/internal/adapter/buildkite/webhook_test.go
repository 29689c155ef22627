package buildkite

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestVerify(t *testing.T) {
	// From: printf '1800000000.{"event":"ping"}' | openssl dgst -sha256 -hmac secret
	const body, signature = `{"event":"ping"}`, "timestamp=1800000000,signature=bdc41a7a32b5f72c0d7ae8c33f31381500b140ccf0cc9ae7700d1f8290bce27b"
	sent := time.Unix(1800000000, 0)
	for name, c := range map[string]struct {
		signature, body string
		late            time.Duration
		want            string
	}{
		"sound":        {signature, body, 4 * time.Minute, "<nil>"},
		"replayed":     {signature, body, 6 * time.Minute, "five minutes"},
		"early":        {signature, body, -6 * time.Minute, "five minutes"},
		"another body": {signature, body + " ", 0, "does not match"},
		"another time": {strings.Replace(signature, "1800000000", "1800000001", 1), body, 0, "does not match"},
		"plain token":  {"", body, 0, "as a signature"},
	} {
		if got := fmt.Sprint(Verify(c.signature, []byte(c.body), "secret", sent.Add(c.late))); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestReadDelivery(t *testing.T) {
	grants := Grants{{"example/perf", "example/perf-eval"}}
	const ours = `"number": 7, "meta_data": {"sweepgate": "sg-0123456789ab"}, "finished_at": "2026-07-22 10:46:56 UTC"`
	id := runID("example/perf-eval", 7)
	for _, c := range []struct {
		event, pipeline, build string
		want                   []Update
	}{
		{"build.finished", "example/perf-eval", ours, []Update{{"example/perf", id, "sg-0123456789ab"}}},
		{"job.finished", "example/perf-eval", ours + `, "rebuilt_from": {"number": 6}`, []Update{{"example/perf", id, ""}}},
		{"job.started", "example/perf-eval", ours, nil},
		{"build.finished", "example/ci", ours, nil},
		{"build.finished", "other/perf-eval", ours, nil},
	} {
		updates, err := grants.ReadDelivery(fmt.Appendf(nil,
			`{"event": %q, "build": {"web_url": "https://buildkite.example/%s/builds/7", %s}}`, c.event, c.pipeline, c.build))
		if !slices.Equal(updates, c.want) || err != nil {
			t.Errorf("%+v: got %v, %v", c, updates, err)
		}
	}
}

func TestEachPipelinesBuildsHaveIDsOfTheirOwn(t *testing.T) {
	id := runID("example/perf-eval", 7)
	if id == runID("example/other", 7) || id != runID("Example/Perf-Eval", 7) || id >= runID("example/perf-eval", 8) || id >= 1<<53 || buildNumber(id) != 7 {
		t.Errorf("the id is %d", id)
	}
}
