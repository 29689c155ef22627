package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// truth is ordered so that min is "and", and max is "or".
type truth int

const (
	no truth = iota
	maybe
	yes
)

func (t truth) not() truth { return yes - t }

func truthOf(holds, known bool) truth {
	switch {
	case !known:
		return maybe
	case holds:
		return yes
	}
	return no
}

// testWords evaluates the arguments of `test` and `[`.
func testWords(words []Word) truth {
	const maxWords = 64
	if len(words) > maxWords {
		return maybe
	}
	if or := slices.Index(words, Word{Text: "-o"}); or > 0 {
		return max(testWords(words[:or]), testWords(words[or+1:]))
	}
	if and := slices.Index(words, Word{Text: "-a"}); and > 0 {
		return min(testWords(words[:and]), testWords(words[and+1:]))
	}
	switch {
	case len(words) > 1 && words[0].Text == "!":
		return testWords(words[1:]).not()
	case len(words) == 1:
		return testOne("-n", words[0])
	case len(words) == 2:
		return testOne(words[0].Text, words[1])
	case len(words) == 3:
		return testTwo(words[0], words[1].Text, words[2])
	}
	return maybe
}

func testOne(operator string, word Word) truth {
	return truthOf((word.Text == "") == (operator == "-z"), !word.Variable && (operator == "-n" || operator == "-z"))
}

func testTwo(left Word, operator string, right Word) truth {
	switch {
	case left.Variable || right.Variable:
		return maybe
	case operator == "=" || operator == "==" || operator == "!=":
		return truthOf((left.Text == right.Text) != (operator == "!="), true)
	}
	a, errLeft := strconv.Atoi(left.Text)
	b, errRight := strconv.Atoi(right.Text)
	holds, compares := map[string]bool{"-eq": a == b, "-ne": a != b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b}[operator]
	return truthOf(holds, compares && errLeft == nil && errRight == nil)
}

// test evaluates an expression in `[[ ]]`. The parser nests every chain to the right, so the precedence of && over || is applied here.
func (w *walk) test(chain syntax.TestExpr) truth {
	earlier, current, negated := no, yes, false
	take := func(term syntax.TestExpr) {
		holds := w.testTerm(term)
		if negated {
			holds = holds.not()
		}
		current, negated = min(current, holds), false
	}
	for w.spend(1) {
		unary, isUnary := chain.(*syntax.UnaryTest)
		binary, isBinary := chain.(*syntax.BinaryTest)
		switch {
		case isUnary && unary.Op == syntax.TsNot:
			chain, negated = unary.X, !negated
		case isBinary && binary.Op == syntax.AndTest:
			take(binary.X)
			chain = binary.Y
		case isBinary && binary.Op == syntax.OrTest:
			take(binary.X)
			chain, earlier, current = binary.Y, max(earlier, current), yes
		default:
			take(chain)
			return max(earlier, current)
		}
	}
	return maybe
}

func (w *walk) testTerm(term syntax.TestExpr) truth {
	switch term := term.(type) {
	case *syntax.Word:
		return testOne("-n", w.text(term))
	case *syntax.ParenTest:
		return w.test(term.X)
	case *syntax.UnaryTest:
		if word, isWord := term.X.(*syntax.Word); isWord {
			return testOne(term.Op.String(), w.text(word))
		}
	case *syntax.BinaryTest:
		left, leftIsWord := term.X.(*syntax.Word)
		right, rightIsWord := term.Y.(*syntax.Word)
		switch {
		case !leftIsWord || !rightIsWord:
			return maybe
		case term.Op == syntax.TsMatch || term.Op == syntax.TsMatchShort:
			return w.matches(w.text(left), right)
		case term.Op == syntax.TsReMatch:
			form, err := regexp.CompilePOSIX(right.Lit()) // Lit is "" if the pattern has quotes or variables
			subject := w.text(left)
			known := err == nil && right.Lit() != "" && !subject.Variable && w.spend(len(right.Lit())*(1+len(subject.Text)))
			return truthOf(known && form.MatchString(subject.Text), known)
		case term.Op == syntax.TsNoMatch:
			return w.matches(w.text(left), right).not()
		default:
			return testTwo(w.text(left), term.Op.String(), w.text(right))
		}
	}
	return maybe
}

// matches tests a text against a shell pattern.
func (w *walk) matches(subject Word, source *syntax.Word) truth {
	const maxPatternBytes, compileSteps = 256, 100
	var glob Word
	for _, part := range source.Parts {
		piece := w.text(&syntax.Word{Parts: []syntax.WordPart{part}})
		switch part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			piece.Text = pattern.QuoteMeta(piece.Text, 0)
		}
		glob = concat(glob, piece)
		if len(glob.Text) > maxPatternBytes {
			return maybe
		}
	}
	switch {
	case glob.Text == "*":
		return yes
	case glob.Variable || subject.Variable:
		return maybe
	case !strings.ContainsAny(glob.Text, `*?[\`):
		return truthOf(glob.Text == subject.Text, true)
	}
	text, translateErr := pattern.Regexp(glob.Text, pattern.EntireString)
	compiled, compileErr := regexp.Compile(text)
	if cmp.Or(translateErr, compileErr) != nil || !w.spend(compileSteps+len(subject.Text)) {
		return maybe
	}
	return truthOf(compiled.MatchString(subject.Text), true)
}
