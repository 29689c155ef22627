package jsliteral

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// code stands for a value that only running would tell. It reads as a null.
var code = &yamlx.Node{}

const (
	// spreadKey holds code in an object that has keys which only running would tell.
	spreadKey = "..."
	// A key is looked up in a list, so a larger object counts as code.
	maxKeys = 500
)

// Known reports whether a value is made of literals alone.
func Known(node *yamlx.Node) bool {
	return node != code &&
		!slices.ContainsFunc(node.Elements(), func(item *yamlx.Node) bool { return !Known(item) }) &&
		!slices.ContainsFunc(node.Fields(), func(pair yamlx.Pair) bool { return !Known(pair.Value) })
}

// Spreads reports whether an object may have more keys than it shows.
func Spreads(object *yamlx.Node) bool { return object.Get(spreadKey) == code }

func nodeOf(expression js.IExpr) *yamlx.Node {
	switch expression := expression.(type) {
	case *js.GroupExpr:
		return nodeOf(expression.X)
	case *js.LiteralExpr:
		return scalarOf(*expression)
	case *js.UnaryExpr:
		if number, is := expression.X.(*js.LiteralExpr); is && expression.Op == js.NegToken && js.IsNumeric(number.TokenType) {
			return scalarOf(js.LiteralExpr{TokenType: number.TokenType, Data: []byte("-" + string(number.Data))})
		}
	case *js.TemplateExpr:
		if expression.Tag == nil && len(expression.List) == 0 {
			return &yamlx.Node{Kind: yamlx.String, Text: unquote(expression.Tail)}
		}
	case *js.ArrayExpr:
		list := &yamlx.Node{Kind: yamlx.List}
		for _, element := range expression.List {
			item := code
			if !element.Spread {
				item = nodeOf(element.Value)
			}
			list.Items = append(list.Items, item)
		}
		return list
	case *js.ObjectExpr:
		return objectOf(expression.List)
	}
	return code
}

func objectOf(properties []js.Property) *yamlx.Node {
	if len(properties) > maxKeys {
		return code
	}
	object := &yamlx.Node{Kind: yamlx.Map}
	for _, property := range properties {
		pair := yamlx.Pair{Key: spreadKey, Value: code}
		if name := property.Name; name != nil && !name.IsComputed() {
			pair = yamlx.Pair{Key: string(name.Literal.Data), Value: nodeOf(property.Value)}
			if name.Literal.TokenType == js.StringToken {
				pair.Key = unquote(name.Literal.Data)
			}
		}
		// The last of a key wins.
		object.Pairs = append(slices.DeleteFunc(object.Pairs, func(old yamlx.Pair) bool { return old.Key == pair.Key }), pair)
	}
	return object
}

func scalarOf(literal js.LiteralExpr) *yamlx.Node {
	text := string(literal.Data)
	switch literal.TokenType {
	case js.StringToken:
		return &yamlx.Node{Kind: yamlx.String, Text: unquote(literal.Data)}
	case js.TrueToken, js.FalseToken:
		return &yamlx.Node{Kind: yamlx.Bool, Text: text}
	case js.NullToken:
		return &yamlx.Node{}
	}
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return &yamlx.Node{Kind: yamlx.Int, Text: strconv.FormatInt(whole, 10)}
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return &yamlx.Node{Kind: yamlx.Float, Text: strconv.FormatFloat(number, 'f', -1, 64)}
	}
	return code
}

// unquote takes any of the three kinds of quotes.
func unquote(quoted []byte) string {
	var text strings.Builder
	for rest := strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "\r\n", "\n"); rest != ""; {
		char, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err == nil {
			text.WriteRune(char)
			rest = tail
		} else { // a backslash that only keeps what follows it, or joins two lines
			rest = strings.TrimPrefix(rest[1:], "\n")
		}
	}
	return text.String()
}
