package buildkite

import (
	"fmt"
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
	for _, c := range []struct{ event, slug, build, want string }{
		{"build.finished", "perf-eval", ours, "{[example/perf] 7 sg-0123456789ab}"},
		{"job.finished", "perf-eval", ours + `, "rebuilt_from": {"number": 6}`, "{[example/perf] 7 }"},
		{"job.started", "perf-eval", ours, "{[] 7 sg-0123456789ab}"},
		{"build.finished", "ci", `"number": 7`, "{[] 7 }"},
	} {
		news, err := grants.ReadDelivery(fmt.Appendf(nil, `{"event": %q, "pipeline": {"slug": %q}, "build": {%s}}`, c.event, c.slug, c.build))
		if got := fmt.Sprint(news); got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
