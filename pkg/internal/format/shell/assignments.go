package shell

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// assignments maps each variable to all the words that the script assigns to it, in any branch.
type assignments map[string][]Word

var variableName = lazy.Regexp(`\$\{?([A-Za-z_]\w*|[@*\d])`)

// unknownValue and unknownItems are placeholders for a variable or an array whose value is not known.
func unknownValue(name string) Word { return Word{"${" + name + "}", true} }
func unknownItems(name string) Word { return Word{"${" + name + "[@]}", true} }

// variables returns the names of the variables that a word uses.
func (w Word) variables() []string {
	if !w.Variable {
		return nil
	}
	return group.Map(variableName().FindAllStringSubmatch(w.Text, -1), func(match []string) string { return match[1] })
}

// withValues returns the words, followed by every value that their variables may have, recursively.
func (a assignments) withValues(words []Word) []Word {
	all, seen := slices.Clone(words), map[string]bool{}
	for i := 0; i < len(all); i++ {
		for _, name := range all[i].variables() {
			if !seen[name] {
				seen[name], all = true, append(all, a[name]...)
			}
		}
	}
	return all
}

// isExternal reports whether a word's first variable comes from outside the script.
func (a assignments) isExternal(word Word) bool {
	name := cmp.Or(word.variables()...)
	_, set := a[name]
	return name != "" && !set
}

// mayHoldFlag returns a test of whether a flag may be hidden in loose, which are the words that are not a flag or a flag's value.
func (a assignments) mayHoldFlag(loose []Word, e *Engine) func(flag string) bool {
	loose = group.Filter(loose, func(word Word) bool { return word.Variable })
	// A variable from outside the script may hold any flag.
	external := slices.ContainsFunc(loose, a.isExternal)
	names := sync.OnceValue(func() []string {
		return group.FlatMap(a.withValues(loose), func(word Word) []string { return group.Map(strings.Fields(word.Text), e.CanonicalName) })
	})
	return func(flag string) bool {
		wanted := e.CanonicalName(flag)
		return external || slices.ContainsFunc(names(), func(name string) bool { return strings.Contains(name, wanted) })
	}
}

// MayPass reports whether a call may get a flag, directly or through a variable.
func (s *Script) MayPass(call Call, flag string) bool {
	var plain Engine
	flags, loose := plain.parseFlags(call.Words[1:])
	_, given := flags[plain.CanonicalName(flag)]
	return given || s.assigned.mayHoldFlag(loose, &plain)(flag)
}

// MarkAssigned marks as unknown each variable that the script may set.
func (s *Script) MarkAssigned(variables map[string]Word) {
	for name := range s.assigned {
		variables[name] = unknown
	}
}
