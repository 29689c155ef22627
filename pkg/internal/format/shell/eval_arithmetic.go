package shell

import (
	"strconv"
	"strings"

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
		value, known := w.arithmetic(expression.X)
		switch expression.Op {
		case syntax.Minus:
			return -value, known
		case syntax.Not:
			return numberOf(value == 0), known
		case syntax.Inc, syntax.Dec:
			w.setOperandUnknown(expression.X)
		}
	case *syntax.BinaryArithm:
		return w.binaryArithmetic(expression)
	}
	return 0, false
}

func (w *walk) binaryArithmetic(expression *syntax.BinaryArithm) (value int, known bool) {
	operator := expression.Op.String()
	a, knowsA := w.arithmetic(expression.X)
	if choices, is := expression.Y.(*syntax.BinaryArithm); is && expression.Op == syntax.TernQuest && knowsA {
		if a != 0 {
			return w.arithmetic(choices.X)
		}
		return w.arithmetic(choices.Y)
	}
	b, knowsB := w.arithmetic(expression.Y)
	known = knowsA && knowsB
	switch holds, compares := compareNumbers(a, operator, b); {
	case compares:
		return numberOf(holds), known
	case operator == "&&":
		return numberOf(a != 0 && b != 0), known
	case operator == "||":
		return numberOf(a != 0 || b != 0), known
	case operator == "+":
		return a + b, known
	case operator == "-":
		return a - b, known
	case operator == "*":
		return a * b, known
	case operator == "/" && b != 0:
		return a / b, known
	case operator == "%" && b != 0:
		return a % b, known
	case strings.HasSuffix(operator, "="):
		w.setOperandUnknown(expression.X)
	}
	return 0, false
}

func (w *walk) setOperandUnknown(operand syntax.ArithmExpr) {
	if word, isWord := operand.(*syntax.Word); isWord {
		w.setUnknown(word.Lit())
	}
}

func numberOf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
