package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func concat(a, b Word) Word { return Word{a.Text + b.Text, a.Variable || b.Variable} }

// expansion gathers the words that result from expanding one word.
type expansion struct {
	// splits is false where the shell does no word splitting, as in an assignment.
	splits bool
	words  []Word
	// These describe the word that is being built.
	text           strings.Builder
	open, variable bool
}

func (x *expansion) add(word Word) {
	x.text.WriteString(word.Text)
	x.open, x.variable = true, x.variable || word.Variable
}

func (x *expansion) endWord() {
	switch {
	case !x.splits:
		x.text.WriteByte(' ')
	case x.open:
		x.words = append(x.words, Word{x.text.String(), x.variable})
		x.text.Reset()
		x.open, x.variable = false, false
	}
}

// addValue adds a variable's value. An unquoted value is split at white space.
func (x *expansion) addValue(value Word, quoted bool) {
	if quoted || !x.splits {
		x.add(value)
		return
	}
	for i, field := range strings.Split(strings.ReplaceAll(strings.ReplaceAll(value.Text, "\n", " "), "\t", " "), " ") {
		if i > 0 {
			x.endWord()
		}
		if field != "" {
			x.add(Word{field, value.Variable && strings.Contains(field, "$")})
		}
	}
}

// fields expands the arguments of a command, or the items of an array.
func (w *walk) fields(words ...*syntax.Word) []Word {
	x := expansion{splits: true}
	for _, word := range words {
		w.expand(&x, word, false)
		x.endWord()
	}
	return x.words
}

// text expands a word that is not split.
func (w *walk) text(word *syntax.Word) Word {
	var x expansion
	w.expand(&x, word, false)
	return Word{x.text.String(), x.variable}
}

func (w *walk) expand(x *expansion, word *syntax.Word, quoted bool) {
	if word != nil {
		w.expandParts(x, word.Parts, quoted)
	}
}

func (w *walk) expandParts(x *expansion, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.addLiteral(x, part.Value, quoted)
		case *syntax.SglQuoted:
			w.addValue(x, Word{part.Value, w.inInner && bracedVariable().MatchString(part.Value)}, true)
		case *syntax.DblQuoted:
			w.expandParts(x, part.Parts, true)
			if len(part.Parts) == 0 {
				x.add(Word{})
			}
		case *syntax.ParamExp:
			w.expandParameter(x, part, quoted)
		case *syntax.ArithmExp:
			if value, known := w.arithmetic(part.X); known {
				x.add(Word{Text: strconv.Itoa(value)})
			} else {
				x.add(unknown)
			}
		default:
			x.add(unknown)
		}
	}
}

func (w *walk) addValue(x *expansion, value Word, quoted bool) {
	if w.spend(1 + len(value.Text)/bytesPerStep) {
		x.addValue(value, quoted)
	}
}

func (w *walk) addLiteral(x *expansion, text string, quoted bool) {
	unescaped := func(escape *regexp.Regexp) Word { return Word{Text: escape.ReplaceAllString(text, "$1")} }
	switch {
	case !strings.Contains(text, `\`):
		w.addValue(x, Word{Text: text}, quoted) // in ${A:+--b c}, it is split
	case quoted:
		w.addValue(x, unescaped(quotedEscape()), true)
	default:
		w.addValue(x, unescaped(bareEscape()), true)
	}
}

func hasVariable(words []Word) bool {
	return slices.ContainsFunc(words, func(word Word) bool { return word.Variable })
}

// parameter returns the words that $A, ${A[@]}, ${A[1]}, $@ or $1 stands for.
// set is false if the value can only come from outside the script.
func (w *walk) parameter(p *syntax.ParamExp) (words []Word, index string, set bool) {
	name := p.Param.Value
	if word, isWord := p.Index.(*syntax.Word); isWord {
		index = w.text(word).Text
	} else if p.Index != nil {
		index = unknown.Text
	}
	if position, err := strconv.Atoi(name); err == nil {
		name, index = "@", strconv.Itoa(position-1)
	} else if name == "@" || name == "*" {
		name, index = "@", name
	}
	v, set := w.lookUp(name)
	w.spend(1 + len(v.words)/16)
	at, err := strconv.Atoi(index)
	switch {
	case index == "@" || index == "*":
		if !set {
			return []Word{unknownItems(name)}, index, false
		}
		return v.words, index, true
	case index == "":
		return v.words[:min(len(v.words), 1)], index, set
	case err != nil || at < 0 || slices.ContainsFunc(v.words, func(word Word) bool { return strings.HasSuffix(word.Text, "[@]}") }):
		return []Word{unknown}, index, true
	case at >= len(v.words):
		return nil, index, set
	}
	return v.words[at : at+1], index, set
}

func (w *walk) expandParameter(x *expansion, p *syntax.ParamExp, quoted bool) {
	if p.Param == nil || p.Excl {
		x.add(unknown)
		return
	}
	words, index, set := w.parameter(p)
	switch {
	case p.Length && index == "@" && !hasVariable(words):
		words = []Word{{Text: strconv.Itoa(len(words))}}
	case p.Length || p.Slice != nil || p.Repl != nil:
		words = []Word{unknown}
	case p.Exp != nil:
		var replaced bool
		words, replaced = w.operate(p, words, set)
		if replaced {
			w.expand(x, p.Exp.Word, quoted)
			return
		}
	case x.splits && p.Index == nil && w.script.assigned[p.Param.Value] != nil && len(w.now[p.Param.Value].words) > 1:
		w.faults = append(w.faults, Fault{FirstItemOnly, int(p.Pos().Line()), "$" + p.Param.Value})
	}
	if quoted && len(words) == 0 && index != "@" {
		x.add(Word{})
	}
	for i, word := range words {
		if i > 0 && quoted && index == "*" {
			x.add(Word{Text: " "})
		} else if i > 0 {
			x.endWord()
		}
		w.addValue(x, word, quoted)
	}
}

// operate applies ${A:-b} and its like. It reports whether b takes the place of the words.
func (w *walk) operate(p *syntax.ParamExp, words []Word, set bool) (_ []Word, replaced bool) {
	operator := p.Exp.Op.String()
	isNull := len(words) == 1 && words[0].Text == "" && strings.HasPrefix(operator, ":")
	absent := len(words) == 0 || isNull
	// A variable that neither the point nor the script sets takes its default. `${A:-}` has no default, so A stays unknown.
	takesDefault := absent || !set && p.Exp.Word != nil
	switch strings.TrimPrefix(operator, ":") {
	case "-":
		return words, takesDefault && p.Exp.Word != nil
	case "=":
		if takesDefault {
			words = []Word{w.text(p.Exp.Word)}
			w.set(p.Param.Value, words...)
		}
		return words, false
	case "+":
		mayBeAbsent := len(words) == 1 && words[0].Variable
		if mayBeAbsent {
			w.assigned[p.Param.Value] = append(w.assigned[p.Param.Value], w.text(p.Exp.Word))
			return []Word{unknownItems(p.Param.Value)}, false
		}
		return words, !absent
	case "?":
		return words, false
	}
	return []Word{unknown}, false
}
