package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/webhook"
)

const opened = `{"action": "opened", "installation": {"id": 1}, "pull_request": {"number": 5},
	"repository": {"id": 2, "name": "r", "owner": {"login": "o"}, "custom_properties": {"teams": ["a"]}}}`

func group(action, sha string) string {
	return strings.Replace(opened, `"opened"`, fmt.Sprintf(`%q, "merge_group": {"head_sha": %q, "base_sha": %[2]q}`, action, sha), 1)
}

type inbox struct {
	got []*webhook.Delivery
	err error
}

func (i *inbox) Accept(_ context.Context, d *webhook.Delivery) error {
	i.got = append(i.got, d)
	return i.err
}

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func post(t *testing.T, box *inbox, event, body, signature string) int {
	t.Helper()
	handler, err := webhook.NewHandler(box, slog.New(slog.DiscardHandler), "new", "old")
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/webhook", strings.NewReader(body))
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-GitHub-Delivery", "guid")
	request.Header.Set("X-Hub-Signature-256", signature)
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	return recorder.Code
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		name, event, body, secret string
		status, stored            int
	}{
		{"sound", "pull_request", opened, "new", 202, 1},
		{"the secret being replaced", "pull_request", opened, "old", 202, 1},
		{"form-encoded", "pull_request", "payload=" + url.QueryEscape(opened), "new", 202, 1},
		{"wrong secret", "pull_request", opened, "other", 401, 0},
		{"empty secret", "pull_request", opened, "", 401, 0},
		{"not JSON", "pull_request", "{", "new", 400, 0},
		{"not an object", "star", "null", "new", 400, 0},
		{"wrong type", "pull_request", strings.Replace(opened, "5", `"5"`, 1), "new", 400, 0},
		{"no pull request", "pull_request", strings.Replace(opened, "5", "0", 1), "new", 400, 0},
		{"unused event", "star", `{"action": "created"}`, "new", 200, 0},
		{"unused action", "pull_request", strings.Replace(opened, "opened", "assigned", 1), "new", 200, 0},
		{"comment on an issue", "issue_comment", strings.Replace(opened, "opened", "created", 1), "new", 200, 0},
		{"merge group", "merge_group", group("checks_requested", strings.Repeat("a", 40)), "new", 202, 1},
		{"merge group that ended", "merge_group", group("destroyed", strings.Repeat("a", 40)), "new", 200, 0},
		{"merge group without a commit", "merge_group", group("checks_requested", "main"), "new", 400, 0},
		{"too large", "pull_request", opened + strings.Repeat(" ", 25<<20), "new", 413, 0},
	} {
		var box inbox
		if status := post(t, &box, c.event, c.body, sign(c.secret, c.body)); status != c.status || len(box.got) != c.stored {
			t.Errorf("%s: status %d, %d stored", c.name, status, len(box.got))
		}
	}
}

func TestOnlySHA256Counts(t *testing.T) {
	for _, signature := range []string{"", "sha256=", strings.Replace(sign("new", opened), "sha256", "sha1", 1)} {
		if status := post(t, &inbox{}, "pull_request", opened, signature); status != http.StatusUnauthorized {
			t.Errorf("%q: status %d", signature, status)
		}
	}
	if _, err := webhook.NewHandler(&inbox{}, slog.Default(), ""); err == nil {
		t.Error("an empty secret was taken")
	}
}

func TestAFailedWriteIsNotAcknowledged(t *testing.T) {
	if status := post(t, &inbox{err: errors.New("disk full")}, "pull_request", opened, sign("new", opened)); status < 500 {
		t.Errorf("status %d", status)
	}
}

func TestGitHubsPublishedPayloadsDecode(t *testing.T) {
	folder := os.Getenv("SWEEPGATE_TEST_REFERENCE")
	if folder == "" {
		t.Skip("set SWEEPGATE_TEST_REFERENCE to a folder with github-webhooks.json")
	}
	data, err := os.ReadFile(filepath.Join(folder, "github-webhooks.json"))
	if err != nil {
		t.Fatal(err)
	}
	var examples map[string][]map[string]json.RawMessage
	if err := json.Unmarshal(data, &examples); err != nil {
		t.Fatal(err)
	}
	var box inbox
	for event, payloads := range examples {
		for _, payload := range payloads {
			payload["installation"] = json.RawMessage(`{"id": 1}`) // most were recorded from plain hooks
			body, _ := json.Marshal(payload)
			if status := post(t, &box, event, string(body), sign("new", string(body))); status >= 300 {
				t.Errorf("%s %s: status %d", event, payload["action"], status)
			}
		}
	}
	for _, d := range box.got {
		subject := d.PullRequest.Head.SHA + d.CheckRun.HeadSHA + d.CheckSuite.HeadSHA + d.WorkflowRun.HeadSHA + d.MergeGroup.HeadSHA + d.Ref
		if subject == "" && d.WorkflowJob.RunID == 0 && d.Issue.Number == 0 || d.Sender.Login == "" || d.Action == "labeled" && d.Label.Name == "" {
			t.Errorf("%s %s lost its subject: %+v", d.Event, d.Action, d)
		}
	}
	if len(box.got) < 40 {
		t.Errorf("only %d payloads were taken", len(box.got))
	}
}
