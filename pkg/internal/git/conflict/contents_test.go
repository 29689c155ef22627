package conflict

import "testing"

func FuzzContents(f *testing.F) {
	f.Add("a\nb\nc\nb\nd\n", "c\na\nb\nx\nd\n", "a\nb\ny\nd\nb")
	f.Fuzz(func(t *testing.T, base, tip, head string) {
		if contentsConflict([]byte(base), []byte(tip), []byte(head)) != contentsConflict([]byte(base), []byte(head), []byte(tip)) {
			t.Error("it matters which side is the head")
		}
	})
}
