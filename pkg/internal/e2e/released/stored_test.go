package released

// This is the only file that names the store's types.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
)

type storedPicture = chart.Chart

// jsonColumns gives the type behind each column that is decoded. A report is served as it is.
func jsonColumns() map[string]reflect.Type {
	var p store.Pull
	return map[string]reflect.Type{
		"pulls.memory":    reflect.TypeOf(p.State),
		"sweeps.sweep":    reflect.TypeOf(p.State.Sweep.Sweeps).Elem(),
		"acts.act":        reflect.TypeOf(p.Events).Elem(),
		"reviews.picture": reflect.TypeFor[storedPicture](),
	}
}

// derivedKeys were stored with a sweep, and are now worked out from its plan and its rows, or stored under another key.
var derivedKeys = []string{"planned_kinds", "scored_low", "refuted_by", "replaced"}

// redrawnKeys only said how to draw a page, or whether to rewrite a closed pull request's summary. Neither needs them now.
var redrawnKeys = map[string][]string{
	"": {"summary_says_live"}, "status": {"scope", "points"}, "sweeps": {"done", "total"}, "Marks": {"Low", "Runs"}, "Points": {"Runs"},
}

// withoutRedrawn removes them from decoded JSON, in which value is under the key parent.
func withoutRedrawn(parent string, value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutRedrawn(parent, item)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(key string, _ any) bool { return slices.Contains(redrawnKeys[parent], key) })
		for key, inner := range value {
			if parent == "sweeps" { // its keys are correlation ids
				key = parent
			}
			withoutRedrawn(key, inner)
		}
	}
	return value
}

// Many of these keys have no tag, so renaming a field renames its key.
func TestStoredKeysKeepTheirNames(t *testing.T) { checkPinned(t, "keys.txt", storedKeys()) }

// storedTables returns the rows of the released tables, less what a save or an upgrade is meant to change.
func storedTables(t *testing.T, r recording) map[string]any {
	// A connection of its own, as PostgreSQL's statements do not outlast a migration.
	db, all := connect(t, r.database), map[string]any{}
	for table, order := range map[string]string{
		"repos": "id", "deliveries": "id", "kept": "name", "pulls": "number", "reviews": "number",
		"acts": "number, seq", "sweeps": "number, seq", "records": "number, seq",
	} {
		var rows []any
		for _, one := range query(t, db, "SELECT * FROM "+table+" ORDER BY "+order) {
			for column, value := range one {
				if jsonColumns()[table+"."+column] != nil {
					one[column] = withoutRedrawn("", decode[any](t, fmt.Sprint(value)))
				}
			}
			delete(one, "version") // these two move with every save
			delete(one, "updated_at")
			delete(one, "snapshot") // an upgrade clears it, to have the pull request judged anew
			if sweep, isObject := one["sweep"].(map[string]any); isObject {
				maps.DeleteFunc(sweep, func(key string, _ any) bool { return slices.Contains(derivedKeys, key) })
			}
			rows = append(rows, one)
		}
		all[table] = rows
	}
	return all
}

func TestLoadingAndSavingLosesNothing(t *testing.T) {
	onEachRecording(t, func(t *testing.T, r recording) {
		db := connect(t, r.database)
		before := storedTables(t, r)

		s, err := store.Open(t.Context(), r.database, logger(t))
		must(t, err)
		defer func() { must(t, s.Close()) }()
		for number := range r.api {
			p, err := s.Load(t.Context(), r.github.ID, number)
			must(t, err)
			// Save skips what has not changed, so all is changed and changed back.
			for _, change := range []func(string) string{func(head string) string { return head + "x" }, func(head string) string { return head[:len(head)-1] }} {
				p.Head = change(p.Head)
				for i := range p.State.Sweep.Sweeps {
					p.State.Sweep.Sweeps[i].Head = change(p.State.Sweep.Sweeps[i].Head)
				}
				must(t, s.Save(t.Context(), p))
			}
			// Acts and pictures are read, but never written back.
			for i, one := range query(t, db, `SELECT act FROM acts WHERE number = $1 ORDER BY seq`, number) {
				checkKept(t, fmt.Sprint("an act of ", number), decode[any](t, fmt.Sprint(one["act"])), decode[any](t, encode(t, p.Events[i])))
			}
			text := fmt.Sprint(query(t, db, `SELECT picture FROM reviews WHERE number = $1`, number)[0]["picture"])
			checkKept(t, fmt.Sprint("the picture of ", number), withoutRedrawn("", decode[any](t, text)), decode[any](t, encode(t, decode[storedPicture](t, text))))
		}
		checkKept(t, "the database", before, storedTables(t, r))
	})
}

// saveFilled stores a closed pull request that has every field set, as no play leaves some of them.
func (w *world) saveFilled() {
	t := w.t
	s, err := store.Open(t.Context(), w.Config.Database, logger(t))
	must(t, err)
	var (
		f        filler
		delivery store.Delivery
		drawn    storedPicture
	)
	f.fill(reflect.ValueOf(&delivery.Event).Elem(), "")
	f.fill(reflect.ValueOf(&drawn).Elem(), "")
	delivery.ID, delivery.Number = "filled", filled
	delivery.Repo.ID, delivery.Repo.Installation, delivery.Repo.Owner, delivery.Repo.Name = w.Repo.ID, githubtest.InstallationID, w.Repo.Owner, w.Repo.Name
	must(t, s.Accept(t.Context(), delivery))
	drawing, err := json.Marshal(drawn)
	must(t, err)
	saved := make(chan error, 1)
	must(t, s.Start(t.Context(), func(ctx context.Context, p *store.Pull) store.Outcome {
		f.fill(reflect.ValueOf(&p.State).Elem(), "")
		p.State.Sweep.Sweeps = slices.Grow(p.State.Sweep.Sweeps, 2)[:2] // the second has a seq above 0
		for i := range p.State.Sweep.Sweeps {
			f.fill(reflect.ValueOf(&p.State.Sweep.Sweeps[i]).Elem(), "")
		}
		p.Open, p.State.Status.Head, p.State.SignOff.Head = false, p.Head, p.Head
		p.NewReview = &store.Review{Report: json.RawMessage(`{"version":1}`), Chart: drawing}
		saved <- s.Save(ctx, p)
		return store.Outcome{}
	}, nil))
	must(t, <-saved)
	must(t, s.Queue.Stop(t.Context()))
	must(t, s.Close())
}

// filler counts, so that each value differs from the others.
type filler int

func (f *filler) fill(v reflect.Value, name string) {
	*f++
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 1, 0, int(*f), 0, 0, time.UTC)))
	case kind == reflect.Struct:
		for field := range v.Type().Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				f.fill(v.FieldByIndex(field.Index), field.Name)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), name)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0), name)
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key, name)
		f.fill(value, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.String:
		v.SetString(fmt.Sprintf("%s-%d", name, *f))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(float64(*f) + 0.5)
	default:
		v.SetInt(int64(*f))
	}
}

// storedKeys lists the path of every value in the JSON columns. * stands for a list's items or a map's values.
func storedKeys() []string {
	var keys []string
	for column, root := range jsonColumns() {
		keys = append(keys, keysOf(root, column)...)
	}
	slices.Sort(keys)
	return keys
}

func keysOf(t reflect.Type, path string) []string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return keysOf(t.Elem(), path)
	case kind == reflect.Slice || kind == reflect.Map:
		return keysOf(t.Elem(), path+".*")
	case kind != reflect.Struct || t == reflect.TypeFor[time.Time]():
		return []string{path}
	}
	var keys []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			keys = append(keys, keysOf(field.Type, path)...)
		} else if field.IsExported() && name != "-" {
			keys = append(keys, keysOf(field.Type, path+"."+cmp.Or(name, field.Name))...)
		}
	}
	return keys
}
