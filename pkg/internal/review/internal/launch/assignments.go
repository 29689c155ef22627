package launch

import (
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// assignments holds all the words that each variable is ever given.
type assignments map[string][]Word

var variableName = lazy.Regexp(`\$\{?([A-Za-z_]\w*|[@*\d])`)

// unknownValue and unknownItems stand for what a variable or an array may hold.
func unknownValue(name string) Word { return Word{"${" + name + "}", true} }
func unknownItems(name string) Word { return Word{"${" + name + "[@]}", true} }

// behind returns the words, and all that their variables may be given.
func (a assignments) behind(words []Word) []Word {
	all, followed := slices.Clone(words), map[string]bool{}
	for i := 0; i < len(all); i++ {
		if !all[i].Variable {
			continue
		}
		for _, match := range variableName().FindAllStringSubmatch(all[i].Text, -1) {
			if name := match[1]; !followed[name] {
				followed[name] = true
				all = append(all, a[name]...)
			}
		}
	}
	return all
}

// isForeign reports whether a word's first variable comes from outside the script.
func (a assignments) isForeign(word Word) bool {
	match := variableName().FindStringSubmatch(word.Text)
	if match == nil {
		return false
	}
	_, set := a[match[1]]
	return !set
}

// hiddenBy returns a test of whether the words that belong to no flag may bring one.
func (a assignments) hiddenBy(loose []Word, e *Engine) func(flag string) bool {
	loose = slices.DeleteFunc(slices.Clone(loose), func(word Word) bool { return !word.Variable })
	// An outside value matters only where it is a whole word, not a flag's value.
	if foreign := slices.ContainsFunc(loose, a.isForeign); foreign || len(loose) == 0 {
		return func(string) bool { return foreign }
	}
	names := sync.OnceValue(func() (names []string) {
		for _, word := range a.behind(loose) {
			for field := range strings.FieldsSeq(word.Text) {
				names = append(names, e.canonicalName(field))
			}
		}
		return names
	})
	return func(flag string) bool {
		wanted := e.canonicalName(flag)
		return slices.ContainsFunc(names(), func(name string) bool { return strings.Contains(name, wanted) })
	}
}

// MayPass reports whether a call can get a flag, be it through a variable.
func (s *Script) MayPass(call Call, flag string) bool {
	var plain Engine
	flags, loose := plain.parseFlags(call.Words[1:])
	_, given := flags[plain.canonicalName(flag)]
	return given || s.assigned.hiddenBy(loose, &plain)(flag)
}

// MarkAssigned enters the variables that the script may set as not known.
func (s *Script) MarkAssigned(variables map[string]Word) {
	for name := range s.assigned {
		variables[name] = opaque
	}
}
