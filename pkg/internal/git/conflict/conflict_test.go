package conflict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

var errUnreadable = errors.New("unreadable")

// literal takes a blob's id for its content.
func literal(_ context.Context, id string) ([]byte, error) {
	switch {
	case strings.HasPrefix(id, "huge"):
		return nil, repo.ErrTooLarge
	case strings.HasPrefix(id, "unreadable"):
		return nil, errUnreadable
	}
	return []byte(strings.ReplaceAll(id, " ", "\n") + "\n"), nil
}

// texts gives, by path, a file's lines with spaces between them.
type texts map[string]string

func (t texts) commit() *repo.Commit {
	entries := map[string]repo.Entry{}
	for name, text := range t {
		entries[name] = repo.Entry{ID: text}
	}
	return repo.NewCommit("", entries, literal)
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		base, tip, head texts
		sure, possible  string
	}{
		"both append":              {texts{"f": "- a"}, texts{"f": "- a - b"}, texts{"f": "- a - c"}, "f", ""},
		"both append after a twin": {texts{"f": "- x - x"}, texts{"f": "- x - x - b"}, texts{"f": "- x - x - c"}, "f", ""},
		"both append the same":     {texts{"f": "a b c"}, texts{"f": "A b c d"}, texts{"f": "a b c d"}, "", "f"},
		"the same line":            {texts{"f": "a x b x c"}, texts{"f": "a x b y c"}, texts{"f": "a x b z c"}, "f", ""},
		"neighbouring lines":       {texts{"f": "a b c d"}, texts{"f": "a B c d"}, texts{"f": "a b C d"}, "f", ""},
		"lines apart":              {texts{"f": "a b c"}, texts{"f": "A b c"}, texts{"f": "a b C"}, "", "f"},
		"both move a line":         {texts{"f": "a m x x y y z"}, texts{"f": "a x x Y y m z"}, texts{"f": "A x x y y m z"}, "", "f"},
		"the same result":          {texts{"f": "a"}, texts{"f": "unreadable"}, texts{"f": "unreadable"}, "", ""},
		"different files":          {texts{"f": "a", "g": "a"}, texts{"f": "unreadable", "g": "a"}, texts{"f": "a", "g": "unreadable"}, "", ""},
		"both add":                 {nil, texts{"f": "a b"}, texts{"f": "a c"}, "f", ""},
		"a binary":                 {texts{"f": "a \x00 c"}, texts{"f": "A \x00 c"}, texts{"f": "a \x00 C"}, "f", ""},
		"too large":                {texts{"f": "a"}, texts{"f": "huge"}, texts{"f": "b"}, "", "f"},
		"edited and deleted":       {texts{"f": "a"}, nil, texts{"f": "b"}, "f", ""},
		"edited and renamed":       {texts{"f": "a"}, texts{"g": "a"}, texts{"f": "b"}, "", "f"},
		"both delete":              {texts{"f": "a"}, nil, nil, "", ""},
		"both rename alike":        {texts{"f": "a b c"}, texts{"g": "A b c"}, texts{"g": "a b C"}, "", "f g"},
		"a file and a folder":      {nil, texts{"f": "a"}, texts{"f/g/h": "a"}, "", "f"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, sides := range [][2]texts{{c.tip, c.head}, {c.head, c.tip}} {
				got, err := Find(t.Context(), c.base.commit(), sides[0].commit(), sides[1].commit())
				if err != nil || !slices.Equal(got.Sure, strings.Fields(c.sure)) || !slices.Equal(got.Possible, strings.Fields(c.possible)) {
					t.Errorf("got %+v, %v; want %q and %q", got, err, c.sure, c.possible)
				}
			}
		})
	}
}

func TestAFailedReadIsAnError(t *testing.T) {
	_, err := Find(t.Context(), texts{"f": "a"}.commit(), texts{"f": "unreadable"}.commit(), texts{"f": "b"}.commit())
	if !errors.Is(err, errUnreadable) {
		t.Errorf("got %v", err)
	}
}

func TestOfManyFilesThoseNearTheTopAreRead(t *testing.T) {
	tip, head := texts{"z": "a"}, texts{"z": "b"}
	for i := range maxExamined {
		name := fmt.Sprint("deep/", i)
		tip[name], head[name] = "a", "b"
	}
	got, err := Find(t.Context(), texts{}.commit(), tip.commit(), head.commit())
	if err != nil || len(got.Possible) != 1 || len(got.Sure) != maxExamined || !slices.IsSorted(got.Sure) || !slices.Contains(got.Sure, "z") {
		t.Errorf("got %+v, %v", got, err)
	}
}
