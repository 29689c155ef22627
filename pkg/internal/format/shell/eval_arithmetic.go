package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// arithmetic evaluates an expression in `(( ))`. A variable that it assigns becomes unknown.
func (w *walk) arithmetic(expression syntax.ArithmExpr) (value int, known bool) {
	if !w.spend(1) {
		return 0, false
	}
	switch expression := expression.(type) {
	case *syntax.Word:
		word := w.text(expression)
		if syntax.ValidName(word.Text) {
			v, _ := w.lookUp(word.Text)
			word = v.first()
		}
		value, err := strconv.ParseInt(word.Text, 0, 0)
		return int(value), err == nil
	case *syntax.ParenArithm:
		return w.arithmetic(expression.X)
	case *syntax.UnaryArithm:
		operand, known := w.arithmetic(expression.X)
		if expression.Op != syntax.Inc && expression.Op != syntax.Dec {
			return compute(&syntax.UnaryArithm{Op: expression.Op, X: number(operand)}, known)
		}
		w.setOperandUnknown(expression.X)
	case *syntax.BinaryArithm:
		return w.binaryArithmetic(expression)
	}
	return 0, false
}

func (w *walk) binaryArithmetic(expression *syntax.BinaryArithm) (value int, known bool) {
	a, knowsA := w.arithmetic(expression.X)
	if choices, is := expression.Y.(*syntax.BinaryArithm); is && expression.Op == syntax.TernQuest && knowsA {
		if a != 0 {
			return w.arithmetic(choices.X)
		}
		return w.arithmetic(choices.Y)
	}
	b, knowsB := w.arithmetic(expression.Y)
	if op := expression.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
		w.setOperandUnknown(expression.X)
		return 0, false
	}
	return compute(&syntax.BinaryArithm{Op: expression.Op, X: number(a), Y: number(b)}, knowsA && knowsB)
}

// compute applies one operator to numbers, if they are known.
func compute(operation syntax.ArithmExpr, known bool) (int, bool) {
	if !known {
		return 0, false
	}
	value, err := expand.Arithm(&expand.Config{}, operation)
	return value, err == nil
}

func number(value int) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: strconv.Itoa(value)}}}
}

func (w *walk) setOperandUnknown(operand syntax.ArithmExpr) {
	if word, isWord := operand.(*syntax.Word); isWord {
		w.setUnknown(word.Lit())
	}
}
