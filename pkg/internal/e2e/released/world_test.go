package released

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/rogpeppe/go-internal/txtar"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/sweepgate/sweepgate/pkg/internal/app/demo"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// A check's content has its page's address, which must therefore outlast the
// server's port. Nothing is requested from it.
const publicURL = "https://sweepgate.example"

const reviewCheck, sweepCheck, signOffCheck = "sweepgate / review", "sweepgate / sweep", "sweepgate / sign-off"

// world is the real server with the stand-in.
type world struct {
	*demo.Stage
	t *testing.T
}

// newWorld does not start the server.
func newWorld(t *testing.T, database string) *world {
	t.Helper()
	if testing.Short() {
		t.Skip("skipping a test that starts a server")
	}
	stage, err := demo.NewStage(logger(t))
	must(t, err)
	t.Cleanup(func() { must(t, stage.Close()) })
	stage.Config.Database, stage.Config.PublicURL = database, publicURL
	return &world{stage, t}
}

func logger(t *testing.T) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// do waits for the server after each step.
func (w *world) do(steps ...func()) {
	w.t.Helper()
	for _, step := range steps {
		step()
		must(w.t, w.Settle(w.t.Context()))
	}
}

// eventually waits for what no delivery announces.
func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatal("gave up waiting until " + what)
		}
	}
}

// lookAtAll causes a pass over every pull request, and changes none.
func (w *world) lookAtAll() {
	w.t.Helper()
	w.do(func() {
		for _, pr := range w.Repo.Snapshot().Pulls {
			w.Repo.Pull(pr.Number).Retitle(pr.Title)
		}
	})
}

// run returns a pull request's only run.
func (w *world) run(number int) *githubtest.Run {
	w.t.Helper()
	runs := slices.DeleteFunc(w.Repo.Runs(), func(run *githubtest.Run) bool { return run.Inputs["source-pr-number"] != fmt.Sprint(number) })
	if len(runs) != 1 {
		w.t.Fatalf("pull request %d has %d runs, want 1", number, len(runs))
	}
	return runs[0]
}

func (w *world) get(path string) (status int, body string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.URL+path, nil)
	must(w.t, err)
	request.Header.Set("Authorization", "Bearer "+w.Config.APIToken)
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, string(data)
}

func (w *world) api(number int) json.RawMessage {
	w.t.Helper()
	status, body := w.get(fmt.Sprintf("/api/v1/repos/%s/pulls/%d", w.Repo.FullName(), number))
	if status != http.StatusOK {
		w.t.Fatalf("the API answers %d for pull request %d: %s", status, number, body)
	}
	return json.RawMessage(body)
}

func isPostgres(database string) bool { return strings.Contains(database, "://") }

// connect opens a database without sweepgate.
func connect(t *testing.T, database string) *sql.DB {
	t.Helper()
	driver, address := "sqlite", "file:"+database+"?_pragma=busy_timeout(5000)"
	if isPostgres(database) {
		driver, address = "pgx", database
	}
	db, err := sql.Open(driver, address)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

type row = map[string]any

func query(t *testing.T, db *sql.DB, statement string, args ...any) []row {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), statement, args...)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	var all []row
	for rows.Next() {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		must(t, rows.Scan(targets...))
		one := row{}
		for i, column := range columns {
			one[column] = values[i]
		}
		all = append(all, one)
	}
	must(t, rows.Err())
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	must(t, encoder.Encode(value))
	return text.String()
}

// repository returns the frozen files by path.
func repository(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(read(t, "testdata/repository.txtar"))).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}
