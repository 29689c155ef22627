package conflict_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestMerged(t *testing.T) {
	type files = map[string]string
	const text = "1\n2\n3\n4\n5\n"
	base := example.Commit("base", files{"a": text, "b": "old\n"})
	// want is nil where only git can tell.
	for name, test := range map[string]struct{ tip, head, want files }{
		"other files":    {files{"a": text, "c": "new\n"}, files{"a": "mine\n", "b": "old\n"}, files{"a": "mine\n", "c": "new\n"}},
		"a deletion":     {files{"a": "theirs\n", "b": "old\n"}, files{"a": text}, files{"a": "theirs\n"}},
		"other lines":    {files{"a": "0\n" + text}, files{"a": text + "6\n"}, files{"a": "0\n" + text + "6\n"}},
		"a shared edit":  {files{"a": "0\n" + text}, files{"a": "0\n" + text + "6\n"}, files{"a": "0\n" + text + "6\n"}},
		"the same line":  {files{"a": "1\n2\nx\n4\n5\n"}, files{"a": "1\n2\ny\n4\n5\n"}, nil},
		"a renamed file": {files{"moved": text}, files{"a": text + "6\n"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			merged, err := conflict.Merged(t.Context(), base, example.Commit("tip", test.tip), example.Commit("head", test.head))
			if test.want == nil && errors.Is(err, conflict.ErrNeedsGit) {
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			got := files{}
			for _, path := range merged.Paths() {
				content, err := merged.Read(t.Context(), path)
				if err != nil {
					t.Fatal(err)
				}
				got[path] = string(content)
			}
			if !maps.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
