package released

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

var record = flag.String("record", "", "record this build's databases in a new folder of testdata, such as format-5")

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("skipping the recording of new databases; -record asks for it")
	}
	storetest.Postgres(t)
	must(t, os.Mkdir(filepath.Join("testdata", *record), 0o755)) // fails rather than replace a recording
	storetest.OnBoth(t, func(t *testing.T, database string) {
		w := newWorld(t, database)
		w.saveFilled()
		w.playForRecording()
		pr := w.open(queued, "queued", w.misplacedBump(queued))
		w.lookAtAll() // so that the stored snapshots are newer than sweepgate's own comments

		w.Hub.Configure(func(o *githubtest.Options) {
			o.Intercept = func(call githubtest.Call) (fault githubtest.Fault) {
				if strings.HasSuffix(call.Path, fmt.Sprint("/pulls/", queued)) {
					fault.Status = http.StatusBadGateway
				}
				return fault
			}
		})
		pr.Comment(maintainer, waiveCommand)
		db := connect(t, database)
		w.eventually("a pass has failed", func() bool { return len(query(t, db, `SELECT 1 FROM pulls WHERE failures > 0`)) > 0 })
		api := []string{fmt.Sprintf(`"%d": %s`, filled, oneLine(t, w.api(filled)))}
		for _, pr := range w.Repo.Snapshot().Pulls {
			api = append(api, fmt.Sprintf(`"%d": %s`, pr.Number, oneLine(t, w.api(pr.Number))))
		}
		must(t, w.Stop())
		// River would drop these within a minute.
		_, err := db.ExecContext(t.Context(), `DELETE FROM river_job WHERE state = 'completed'; DELETE FROM river_notification`)
		must(t, err)

		checkAllIsSet(t, db, isPostgres(database))
		folder := filepath.Join("testdata", *record, dialect(database))
		must(t, os.Mkdir(folder, 0o755))
		files := map[string]string{
			"database.sql": dump(t, database), "github.json": encode(t, w.Repo.Snapshot()), "api.json": "{\n" + strings.Join(api, ",\n") + "\n}\n",
		}
		for name, content := range files {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
		}
	})
}

func oneLine(t *testing.T, text json.RawMessage) string {
	t.Helper()
	var line bytes.Buffer
	must(t, json.Compact(&line, text))
	return line.String()
}

// checkAllIsSet wants a value in some row for each of sweepgate's columns and JSON keys.
func checkAllIsSet(t *testing.T, db *sql.DB, postgres bool) {
	t.Helper()
	tables := `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'replicas'` // only PostgreSQL has replicas
	if postgres {
		tables = `SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()`
	}
	values := map[string][]any{}
	for _, table := range query(t, db, tables+` EXCEPT SELECT 'goose_db_version'`) {
		name := fmt.Sprint(table["name"])
		// An order that had its turn would not wait to be recorded.
		if strings.HasPrefix(name, "river_") || name == "merge_turns" {
			continue
		}
		rows := query(t, db, "SELECT * FROM "+name)
		if len(rows) == 0 {
			t.Errorf("%s is empty", name)
		}
		for _, one := range rows {
			for column, value := range one {
				if column = name + "." + column; jsonColumns()[column] != nil {
					value = decode[any](t, fmt.Sprint(value))
				}
				values[column] = append(values[column], value)
			}
		}
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(values)), storedKeys()) {
		path := strings.Split(key, ".")
		if !slices.ContainsFunc(values[path[0]+"."+path[1]], func(value any) bool { return isSet(value, path[2:]) }) {
			t.Errorf("%s is set nowhere", key)
		}
	}
}

func isSet(value any, path []string) bool {
	if len(path) == 0 {
		return value != nil && !reflect.ValueOf(value).IsZero() && value != "0001-01-01T00:00:00Z"
	}
	items, _ := value.([]any)
	if object, isObject := value.(map[string]any); isObject {
		if items = []any{object[path[0]]}; path[0] == "*" {
			items = slices.Collect(maps.Values(object))
		}
	}
	return slices.ContainsFunc(items, func(item any) bool { return isSet(item, path[1:]) })
}

var (
	sessionLine = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|CREATE SCHEMA .*)\n`)
	blankLines  = regexp.MustCompile(`\n{3,}`)
)

// dump returns SQL that fills an empty file or schema.
func dump(t *testing.T, database string) string {
	t.Helper()
	output := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	var text string
	if isPostgres(database) {
		address, err := url.Parse(database)
		must(t, err)
		schema := address.Query().Get("search_path")
		text = output("pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema", schema, os.Getenv("SWEEPGATE_TEST_POSTGRES"))
		text = strings.ReplaceAll(sessionLine.ReplaceAllString(text, ""), schema+".", "")
		text = strings.TrimSpace(blankLines.ReplaceAllString(text, "\n\n")) + "\n"
	} else {
		text = output("sqlite3", database, ".dump")
	}
	// River's client ids start with the host's name and the year. Binary JSON needs the length kept.
	host, err := os.Hostname()
	must(t, err)
	name, hidden := strings.ReplaceAll(host, ".", "_")+"_2", strings.Repeat("x", len(host))+"_2"
	return strings.NewReplacer(name, hidden, hex.EncodeToString([]byte(name)), hex.EncodeToString([]byte(hidden))).Replace(text)
}
