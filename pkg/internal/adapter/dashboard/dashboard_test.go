package dashboard

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func serve(t *testing.T, answer http.HandlerFunc) (*Client, *atomic.Int32) {
	t.Helper()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := New(server.URL + "/api/v1/")
	if err != nil {
		t.Fatal(err)
	}
	return client, &calls
}

func TestRowsAreKeptAndCopied(t *testing.T) {
	client, calls := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/benchmarks" || r.URL.Query().Get("model") != "Heron & co" || r.Header.Get("Authorization") != "" {
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		}
		fmt.Fprint(w, `[{"hardware": "h200", "model": "heron", "isl": 1024, "osl": 1024, "conc": 4, "metrics": {"tput_per_gpu": 80}}]`)
	})
	for range 2 {
		rows, err := client.Rows(t.Context(), "Heron & co")
		if err != nil || len(rows) != 1 || rows[0].Throughput != 80 || calls.Load() != 1 {
			t.Fatalf("got %v, %v after %d calls", rows, err, calls.Load())
		}
		rows[0].Throughput = 0
	}
}

func TestBadReplies(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
		calls      int32
	}{
		{http.StatusBadRequest, "", "does not know the model", 1},
		{http.StatusBadGateway, "", "status 502", 2},
		{http.StatusOK, "<html>", "not valid JSON", 2},
		{http.StatusOK, `{"error": "down"}`, "no `hardware`", 2},
		{http.StatusOK, "[" + strings.Repeat(`{"hardware": "h"},`, 100000) + "{}]", "past the limit", 2},
	} {
		client, calls := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		for range 2 {
			_, err := client.Rows(t.Context(), "Heron")
			if err == nil || !strings.Contains(err.Error(), test.want) || errors.Is(err, ErrUnknownModel) != (test.status == http.StatusBadRequest) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		}
		if calls.Load() != test.calls {
			t.Errorf("%s: %d calls, want %d", test.want, calls.Load(), test.calls)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for _, address := range []string{"", "example.com/api", "ftp://example.com", "https://user:secret@example.com", "https://example.com?key=secret"} {
		if _, err := New(address); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}
