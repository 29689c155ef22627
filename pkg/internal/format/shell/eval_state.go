package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// state holds the variables at one place of a script. It is nil if that place is unreachable.
type state map[string]variable

// variable holds a scalar's word or an array's items. After `unset` it has no words.
type variable struct {
	// words are shared between states, so they are never changed in place.
	words             []Word
	isArray, exported bool
	// line is where an array was first assigned.
	line int
}

// unknown is a value that cannot be known without running the script, such as a command's output.
var unknown = unknownValue("_")

func (v variable) first() Word {
	if len(v.words) == 0 {
		return Word{}
	}
	return v.words[0]
}

func (w *walk) fork() state {
	w.spend(len(w.now) / 4)
	return maps.Clone(w.now)
}

// join merges the states of two branches. It may modify a.
func (w *walk) join(a, b state) state {
	if a == nil {
		return b
	}
	if b == nil || !w.spend(len(a)/4) {
		return a
	}
	for name, one := range a {
		if _, both := b[name]; !both {
			a[name] = one.or(variable{words: []Word{unknownValue(name)}}, name)
		}
	}
	for name, other := range b {
		one, both := a[name]
		if !both {
			one.words = []Word{unknownValue(name)}
		}
		w.spend(len(other.words) / 16)
		a[name] = one.or(other, name)
	}
	return a
}

// or merges the values from two branches. It keeps their common prefix, and marks the rest as unknown.
func (v variable) or(other variable, name string) variable {
	joined := variable{words: v.words, isArray: v.isArray || other.isArray, exported: v.exported || other.exported, line: max(v.line, other.line)}
	switch {
	case slices.Equal(v.words, other.words):
		return joined
	case joined.isArray:
		joined.words = append(commonStart(v.words, other.words), unknownItems(name))
	default:
		start := commonStart(strings.Fields(v.first().Text), strings.Fields(other.first().Text))
		joined.words = []Word{{strings.Join(append(start, unknownValue(name).Text), " "), true}}
	}
	return joined
}

func commonStart[T comparable](a, b []T) []T {
	count := 0
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return slices.Clone(a[:count])
}

// lookUp returns a variable, or a placeholder if it is not set.
func (w *walk) lookUp(name string) (_ variable, set bool) {
	if v, set := w.now[name]; set {
		return v, true
	}
	// If only a skipped branch sets the variable, it is not external, so it holds no flag.
	if _, own := w.script.assigned[name]; own && w.assigned[name] == nil {
		w.assigned[name] = nil
	}
	return variable{words: []Word{unknownValue(name)}}, false
}

func (w *walk) set(name string, words ...Word) {
	w.assigned[name] = append(w.assigned[name], words...)
	w.now[name] = variable{words: words, exported: w.now[name].exported}
}

func (w *walk) setUnknown(name string) {
	if w.now != nil {
		w.set(name, unknown)
	}
}

func (w *walk) setItemsUnknown(name string) {
	w.now[name] = variable{words: []Word{unknownItems(name)}, isArray: true}
}

func (w *walk) assign(assign *syntax.Assign) {
	name := assign.Name.Value
	old := w.now[name]
	switch {
	case assign.Index != nil:
		w.assigned[name] = append(w.assigned[name], w.text(assign.Value))
		w.setItemsUnknown(name)
	case assign.Array != nil:
		var items []Word
		for _, element := range assign.Array.Elems {
			items = append(items, w.fields(element.Value)...)
		}
		w.assigned[name] = append(w.assigned[name], items...)
		// Items are stored by position, so an array with keys, such as `([8]=a [4]=b)`, is unknown.
		if slices.ContainsFunc(assign.Array.Elems, func(element *syntax.ArrayElem) bool { return element.Index != nil }) {
			w.setItemsUnknown(name)
			return
		}
		if !assign.Append {
			old = variable{line: int(assign.Pos().Line())}
		}
		w.spend(len(old.words) / 4)
		w.now[name] = variable{words: slices.Concat(old.words, items), isArray: true, line: old.line}
	case assign.Append:
		w.spend(len(old.first().Text) / bytesPerStep)
		w.set(name, concat(old.first(), w.text(assign.Value)))
	default:
		w.set(name, w.text(assign.Value))
	}
}

// declare evaluates `export`, `local`, `declare` and the like.
func (w *walk) declare(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	global := exports || clause.Variant.Value == "readonly"
	for _, assign := range clause.Args {
		if assign.Name == nil {
			options, isOptions := strings.CutPrefix(w.text(assign.Value).Text, "-")
			exports = exports || isOptions && strings.Contains(options, "x")
			global = global || isOptions && strings.Contains(options, "g")
			continue
		}
		name := assign.Name.Value
		newLocal := !global && w.makeLocal(name)
		if !assign.Naked {
			w.assign(assign)
		} else if newLocal {
			w.now[name] = variable{}
		}
		if exports {
			v, _ := w.lookUp(name)
			v.exported = true
			w.now[name] = v
		}
	}
}

func (w *walk) exported() map[string]Word {
	w.spend(len(w.now))
	env := map[string]Word{}
	for name, v := range w.now {
		if v.exported {
			env[name] = v.first()
		}
	}
	return env
}
