package official

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// nonLiteral stands for any expression that is not a literal. It reads as a null.
var nonLiteral = &yamlx.Node{}

const (
	// spreadKey marks an object with a spread or a computed key.
	spreadKey = "..."
	// A key is looked up in a list, so a larger object counts as code.
	maxKeys = 500
)

// isLiteral reports whether a value is made of literals alone.
func isLiteral(node *yamlx.Node) bool {
	return node != nonLiteral &&
		!slices.ContainsFunc(node.Elements(), func(item *yamlx.Node) bool { return !isLiteral(item) }) &&
		!slices.ContainsFunc(node.Fields(), func(pair yamlx.Pair) bool { return !isLiteral(pair.Value) })
}

// hasSpread reports whether an object may have more keys than it shows.
func hasSpread(object *yamlx.Node) bool { return object.Get(spreadKey) == nonLiteral }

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
			item := nonLiteral
			if !element.Spread {
				item = nodeOf(element.Value)
			}
			list.Items = append(list.Items, item)
		}
		return list
	case *js.ObjectExpr:
		return objectOf(expression.List)
	}
	return nonLiteral
}

func objectOf(properties []js.Property) *yamlx.Node {
	if len(properties) > maxKeys {
		return nonLiteral
	}
	object := &yamlx.Node{Kind: yamlx.Map}
	for _, property := range properties {
		pair := yamlx.Pair{Key: spreadKey, Value: nonLiteral}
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
	return nonLiteral
}

// unquote takes any of the three kinds of quotes.
func unquote(quoted []byte) string {
	var text strings.Builder
	for rest := strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "\r\n", "\n"); rest != ""; {
		char, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err == nil {
			text.WriteRune(char)
			rest = tail
		} else { // an escape that Go lacks: drop the backslash, and a newline after it
			rest = strings.TrimPrefix(rest[1:], "\n")
		}
	}
	return text.String()
}
