package released

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite testdata/wording")

// checkPinned wants every line of a file in testdata/pinned, and allows more.
func checkPinned(t *testing.T, name string, got []string) {
	t.Helper()
	want := read(t, filepath.Join("testdata", "pinned", name))
	for line := range strings.Lines(want) {
		if !slices.Contains(got, strings.TrimSuffix(line, "\n")) {
			t.Errorf("this build does not give all that a release did:\n%s", udiff.Unified(name, "this build", want, strings.Join(got, "\n")+"\n"))
			return
		}
	}
}

func wordingFile(state string) string { return filepath.Join("testdata", "wording", state+".txt") }

func checkWording(t *testing.T, state, got string) {
	t.Helper()
	path := wordingFile(state)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if want := read(t, path); got != want {
		t.Errorf("the wording differs; if that is meant, run the test with -update:\n%s", udiff.Unified(path, "this build", want, got))
	}
}

// checkKept wants every key and value of some decoded JSON, and allows more keys.
func checkKept(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		got, isObject := got.(map[string]any)
		if !isObject {
			t.Errorf("%s is no longer an object", path)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if value, found := got[key]; found {
				checkKept(t, path+"."+key, want[key], value)
			} else {
				t.Errorf("%s.%s is lost", path, key)
			}
		}
	case []any:
		items, isList := got.([]any)
		if !isList || len(items) != len(want) {
			t.Errorf("%s is %v, want a list of %d", path, got, len(want))
			return
		}
		for i := range want {
			checkKept(t, fmt.Sprintf("%s[%d]", path, i), want[i], items[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %#v, want %#v", path, got, want)
		}
	}
}
