package launch

import (
	"regexp"
	"slices"
	"strings"
)

var (
	scriptRunners = []string{"source", ".", "bash", "sh"}
	scriptName    = regexp.MustCompile(`(\.\./)?[\w.+-]+\.sh\b`)
)

// SiblingsInvoked returns the file names of the scripts that the script sources or
// runs, less those that it looks for in the folder above.
func (s *Script) SiblingsInvoked() []string {
	var names []string
	var queue []Word
	for _, call := range s.Calls {
		words := call.Words
		if slices.Contains(scriptRunners, call.Name()) {
			words = words[1:]
		}
		if at := slices.IndexFunc(words, func(word Word) bool { return !strings.HasPrefix(word.Text, "-") }); at >= 0 {
			queue = append(queue, words[at])
		}
	}
	followed := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, match := range scriptName.FindAllStringSubmatch(queue[0].Text, -1) {
			if match[1] == "" {
				names = append(names, match[0])
			}
		}
		for _, match := range variableName.FindAllStringSubmatch(queue[0].Text, -1) {
			if name := match[1]; queue[0].Variable && !followed[name] {
				followed[name] = true
				queue = append(queue, s.assigned[name]...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
