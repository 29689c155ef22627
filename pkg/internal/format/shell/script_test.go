package shell

import (
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func TestTheLinesOfPatches(t *testing.T) {
	const enter, edit = "cd /usr/lib/python3/site-packages/vllm", "sed -i s/a/b/ config.py"
	for script, want := range map[string][]int{
		"bash -c 'git apply a.diff'":                                 {1},
		"echo\nbash -c '\ngit apply a.diff'":                         {3},
		`srun bash -c "docker run image bash -c 'git apply a.diff'"`: {1},
		enter + "\n" + edit:                                          {2},
		enter + "\n(" + edit + ")\nbash -c '" + edit + "'":           {2, 3},
		"(" + enter + "; " + edit + ")\n" + edit:                     {1},
		"bash -c '" + enter + "; " + edit + "'\n" + edit:             {1},
		enter + "\nbash -c 'cd /tmp'\n" + edit:                       {3},
	} {
		got := group.Map(ParseScript([]byte(script)).Patches(), func(call Call) int { return call.Line })
		if !slices.Equal(got, want) {
			t.Errorf("%q: got the lines %v, want %v", script, got, want)
		}
	}
}

func TestNestedShellsAreReadWithinLimits(t *testing.T) {
	nested := func(depth int) *Script {
		return ParseScript([]byte(strings.Repeat(`bash -c "$(`, depth) + "true" + strings.Repeat(`)"`, depth)))
	}
	for depth, want := range map[int]bool{5: false, 40: true, 200: true} {
		if got := nested(depth).PastLimit; got != want {
			t.Errorf("at %d levels, PastLimit is %t", depth, got)
		}
	}
}

func TestABackslashDoesNotContinueAComment(t *testing.T) {
	s := ParseScript([]byte("serve --a \\\n  # --b \\\n  --c\nA=1 # \\\necho\n"))
	if want := []Fault{{FlagAsCommand, 3, "--c"}}; !slices.Equal(s.Faults, want) || len(s.Calls) != 3 || s.Calls[2].Line != 5 {
		t.Errorf("got the faults %v, and the calls %v", s.Faults, s.Calls)
	}
}
