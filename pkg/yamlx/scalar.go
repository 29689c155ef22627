package yamlx

import (
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// YAML 1.1 wants a dot in a float and a sign in its exponent, so 1e3 is text.
var floatForm = regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$`)

// scalarKind returns a scalar's type in YAML 1.1. The yaml.v3 library follows 1.2.
func scalarKind(node *yaml.Node) Kind {
	if node.Style&yaml.TaggedStyle != 0 {
		if node.Tag == "!!str" {
			return String
		}
	} else if node.Style != 0 {
		return String
	}
	text := node.Value
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	}
	if _, ok := parseBool(text); ok {
		return Bool
	}
	if !strings.ContainsRune("+-.0123456789", rune(text[0])) {
		return String
	}
	if _, ok := parseInt(text); ok {
		return Int
	}
	if _, ok := parseFloat(text); ok {
		return Float
	}
	return String
}

func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

func parseInt(text string) (int64, bool) {
	if strings.ContainsAny(text, "oOXB.") { // Go knows prefixes that YAML 1.1 does not
		return 0, false
	}
	value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 0, 64)
	return value, err == nil
}

func parseFloat(text string) (float64, bool) {
	if !floatForm.MatchString(text) {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return value, err == nil
}

// scalar returns the canonical spelling of a scalar's value.
func (n *Node) scalar() string {
	switch n.Kind {
	case Bool:
		value, _ := parseBool(n.Text)
		return strconv.FormatBool(value)
	case Int:
		value, _ := parseInt(n.Text)
		return strconv.FormatInt(value, 10)
	case Float:
		value, _ := parseFloat(n.Text)
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return n.Text
	}
}
