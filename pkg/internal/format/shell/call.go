package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Word is one word of a command.
type Word struct {
	// Text has its quotes removed, and its expansions as written.
	Text string
	// Variable is set if part of the word is not known without running the script.
	Variable bool
}

// Call is a simple command, without wrappers such as sudo.
type Call struct {
	Line  int
	Words []Word
	Env   map[string]Word
	// Reads and Writes are the files of its redirections, and Input its here-document.
	Reads, Writes []Word
	Input         string
	// subshell identifies the outermost `( )`, `$( )` or `bash -c` around the call, by the offset of its end. It is 0 outside any.
	subshell uint
}

// Name returns the program's name without its folder.
func (c Call) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return path.Base(c.Words[0].Text)
}

func (c Call) String() string {
	return strings.Join(group.Map(c.Words, func(word Word) string { return word.Text }), " ")
}

var (
	wrappers        = []string{"sudo", "env", "exec", "nohup", "setsid", "time", "timeout", "stdbuf", "command", "xargs", "numactl", "srun", "uv", "run"}
	wrapperArgument = lazy.Regexp(`^(-|\d+[smhd]?$|\w+=)`)
)

// unwrap drops the wrappers, and keeps the variables that they set.
func (c *Call) unwrap() {
	for i, word := range c.Words {
		if !slices.Contains(wrappers, word.Text) && (i == 0 || !wrapperArgument().MatchString(word.Text)) {
			c.Words = c.Words[i:]
			return
		}
		if name, value, sets := strings.Cut(word.Text, "="); sets && !strings.HasPrefix(name, "-") {
			c.Env[name] = Word{value, word.Variable}
		}
	}
	c.Words = nil
}

// innerScript returns the argument of `bash -c`, even if docker or srun starts that bash. It is empty if there is none.
func (c Call) innerScript() string {
	for i := 0; i+2 < len(c.Words) && c.Name() != "echo"; i++ {
		name, option := path.Base(c.Words[i].Text), c.Words[i+1].Text
		isShell := name == "bash" || name == "sh"
		if isShell && strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c") {
			return c.Words[i+2].Text
		}
	}
	return ""
}
