package launch

import (
	"regexp"
	"slices"
	"strings"
)

var (
	stripOption   = regexp.MustCompile(`^(-[a-zA-Z]*p\d*|--strip(=\d+)?)$`)
	inPlaceOption = regexp.MustCompile(`^(-[a-zA-Z]*i|--in-place)`)
	pythonWrite   = regexp.MustCompile(`\.write(_text|_bytes|lines)?\(`)
)

func mentionsPackages(text string) bool {
	return strings.Contains(text, "site-packages") || strings.Contains(text, "dist-packages") || strings.Contains(text, "getsitepackages")
}

// Patches returns the calls that apply a patch or edit installed packages.
func (s *Script) Patches() []Call {
	inPackages := func(word Word) bool {
		found, _ := s.mayHold(word, mentionsPackages)
		return found
	}
	var patches []Call
	insidePackages := false
	for _, call := range s.Calls {
		if len(call.Words) == 0 {
			continue
		}
		name, arguments := call.Name(), call.Words[1:]
		has := func(form *regexp.Regexp) bool {
			return slices.ContainsFunc(arguments, func(word Word) bool { return form.MatchString(word.Text) })
		}
		patching := slices.ContainsFunc(call.Writes, inPackages)
		switch {
		case name == "cd" || name == "pushd" || name == "popd":
			insidePackages = slices.ContainsFunc(arguments, inPackages)
		case name == "git":
			patching = gitVerb(arguments) == "apply"
		case name == "patch":
			patching = has(stripOption) || insidePackages || slices.ContainsFunc(arguments, inPackages)
		case name == "sed" || name == "perl":
			patching = patching || has(inPlaceOption) && (inPackages(arguments[len(arguments)-1]) || insidePackages && !strings.HasPrefix(arguments[len(arguments)-1].Text, "/"))
		case (name == "cp" || name == "mv" || name == "tee") && len(arguments) > 0:
			patching = inPackages(arguments[len(arguments)-1])
		case strings.HasPrefix(name, "python"):
			program := call.String() + call.Input
			patching = patching || pythonWrite.MatchString(program) && (mentionsPackages(program) || slices.ContainsFunc(arguments, inPackages))
		}
		if patching {
			patches = append(patches, call)
		}
	}
	return patches
}

func gitVerb(arguments []Word) string {
	for i := 0; i < len(arguments); i++ {
		if text := arguments[i].Text; text == "-C" || text == "-c" {
			i++
		} else if !strings.HasPrefix(text, "-") {
			return text
		}
	}
	return ""
}
