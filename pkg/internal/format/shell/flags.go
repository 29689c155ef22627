package shell

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Flag is a flag with its value in canonical form.
type Flag struct {
	// Name is the long form for messages, such as --dtype, --compilation-config.mode or --no-enable-prefix-caching.
	Name string
	// Values holds the value under "", or each leaf of a JSON object under its dotted path.
	Values   map[string]string
	Variable bool
	// overridden is the different value that the flag was given earlier in the command, or "".
	overridden string
}

// Flags maps long names without their dashes to flags.
type Flags map[string]Flag

func (f Flag) String() string {
	describe := func(path string) string { return strings.TrimPrefix(path+"="+f.Values[path], "=") }
	return strings.Join(group.Map(slices.Sorted(maps.Keys(f.Values)), describe), ", ")
}

// CanonicalName returns the long name of a flag in any of its forms.
func (e *Engine) CanonicalName(flag string) string {
	name, _, _ := strings.Cut(flag, "=")
	name, _, _ = strings.Cut(strings.TrimLeft(name, "-"), ".")
	name = strings.ReplaceAll(name, "_", "-")
	if long, isAlias := e.aliases[name]; isAlias && strings.HasPrefix(flag, "-") {
		return long
	}
	return name
}

var flagForm = lazy.Regexp(`^--?[A-Za-z]`)

// ParseFlags reads arguments. If a flag is given twice, the later wins.
func (e *Engine) ParseFlags(words []Word) Flags {
	flags, _ := e.parseFlags(words)
	return flags
}

// parseFlags also returns the words that belong to no flag.
func (e *Engine) parseFlags(words []Word) (flags Flags, loose []Word) {
	flags = Flags{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if !flagForm().MatchString(word.Text) {
			loose = append(loose, word)
			continue
		}
		written, text, hasValue := strings.Cut(word.Text, "=")
		name, value := e.CanonicalName(written), Word{text, word.Variable}
		for ; i+1 < len(words) && takesAsValue(name, hasValue, words[i+1]); i++ {
			value, hasValue = Word{strings.TrimSpace(value.Text + " " + words[i+1].Text), value.Variable || words[i+1].Variable}, true
		}
		if positive, negated := strings.CutPrefix(name, "no-"); !hasValue && negated {
			name, value.Text = positive, "false"
		} else if !hasValue {
			value.Text = "true"
		}
		_, path, _ := strings.Cut(written, ".")
		value.Text = cmp.Or(e.sameValues[name+"="+value.Text], value.Text)
		flags.set(name, path, value)
	}
	return flags, loose
}

var switchForm = lazy.Regexp(`^(no-|enable-|disable-|enforce-|skip-|use-|trust-|async-|dsv4$)|-only$`)

// takesAsValue reports whether next is a value of the flag. A variable that follows
// a switch or a first value is not: it probably holds more flags.
func takesAsValue(name string, hasValue bool, next Word) bool {
	if flagForm().MatchString(next.Text) || strings.Contains(next.Text, "[@]") {
		return false
	}
	return !next.Variable || !hasValue && !switchForm().MatchString(name)
}

func (f Flags) set(name, path string, value Word) {
	flag := Flag{Name: "--" + name, Values: map[string]string{}, Variable: value.Variable}
	old, given := f[name]
	off := Canonical(value.Text) == "false"
	switch {
	case path != "" && given: // a dotted part adds to the rest of the flag's JSON
		flag.Values, flag.Variable = old.Values, old.Variable || value.Variable
	case path != "":
		flag.Name += "." + path
	case off && strings.HasPrefix(name, "no-"):
		flag.Name += "=false"
	case off:
		flag.Name = "--no-" + name
	}
	flatten(flag.Values, path, value.Text, 0)
	if given && path == "" && !old.Variable && !flag.Variable && !maps.Equal(old.Values, flag.Values) {
		flag.overridden = old.String()
	}
	f[name] = flag
}

// flatten makes {"a": {"b": 1}} and a.b=1 the same.
func flatten(into map[string]string, path, text string, depth int) {
	const deepest = 8
	var fields map[string]json.RawMessage
	if depth < deepest && json.Unmarshal([]byte(text), &fields) == nil && len(fields) > 0 {
		for key, value := range fields {
			flatten(into, strings.TrimPrefix(path+"."+key, "."), string(value), depth+1)
		}
		return
	}
	into[strings.ReplaceAll(path, "-", "_")] = Canonical(text)
}

// Canonical returns the same text for values that mean the same, such as True and "true".
func Canonical(text string) string {
	var value any
	if json.Unmarshal([]byte(text), &value) == nil {
		if inner, isString := value.(string); isString {
			text = inner
		} else if canonical, err := json.Marshal(value); err == nil {
			return string(canonical)
		}
	}
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		return lower
	}
	return text
}

// Split splits a text into arguments. White space inside quotes or inside JSON does not split.
func Split(text string) []Word {
	var words []Word
	var word strings.Builder
	endWord := func() {
		if word.Len() > 0 && word.String() != `\` {
			words = append(words, Literal(word.String()))
		}
		word.Reset()
	}
	var quote rune
	depth := 0 // of JSON's brackets
	for _, c := range text {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(c)
		case depth == 0 && (c == '\'' || c == '"'):
			quote = c
		case depth == 0 && unicode.IsSpace(c):
			endWord()
		default:
			word.WriteRune(c)
			switch c {
			case '{', '[':
				depth++
			case '}', ']':
				depth = max(depth-1, 0)
			}
		}
	}
	endWord()
	return words
}

// Literal makes a word from a text in a data file. A $NAME in it is a variable, as a shell may expand it later.
func Literal(text string) Word { return Word{text, variableName().MatchString(text)} }

// Int returns a flag's value as a number, or 0.
func (f Flags) Int(name string) int {
	value, _ := strconv.Atoi(f[name].Values[""])
	return value
}
