// Package scriptrules has the rules about launch scripts.
package scriptrules

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote = yamlx.Quote

// maxIncludes is how many other scripts are read for one script.
const maxIncludes = 16

// ShellBroken reports the broken commands that a changed script or recipe gains.
func ShellBroken(p *rules.Pass) {
	head, base := &scripts{Side: p.Head}, &scripts{Side: p.Base}
	points := map[string][]matrix.Point{} // by script
	for _, row := range matrix.RowsOf(append(p.Diff.New(), p.Diff.Touched...)) {
		script := p.Head.Files.OwnScript(row)
		points[script] = append(points[script], row.Points...)
	}
	report := func(file string, old, faults []fault) {
		for _, f := range group.Introduced(old, faults, fault.key) {
			p.Report(file, f.line, file+" "+f.subject, "%s", f.message)
		}
	}
	for _, file := range p.Changed {
		if _, conflicted := p.Markers[file]; conflicted || !isLaunchScript(p.Head, file) {
			continue
		}
		// If the base does not parse, it is not known which mistakes are new, so report none.
		if faults, old := head.faultsIn(file, points[file]), p.BasePath(file); len(faults) > 0 && !p.Base.Script(old).Unparsed {
			report(file, base.faultsIn(old, points[file]), faults)
		}
	}
	for _, refs := range group.By(p.RecipeRefs, func(ref change.RecipeRef) string { return ref.File }) {
		if faults := head.faultsInRecipes(refs); len(faults) > 0 {
			configs := group.Unique(group.Map(refs, func(ref change.RecipeRef) string { return ref.Row.Config }), group.Self)
			report(refs[0].File, base.faultsInRecipes(group.FlatMap(configs, p.BaseRefs)), faults)
		}
	}
}

// isLaunchScript reports whether a file is a shell script under benchmarks/ or runners/, outside deprecated/.
func isLaunchScript(s *change.Side, file string) bool {
	isShell := path.Ext(file) == ".sh" || path.Ext(file) == ".slurm"
	inRunners := strings.HasPrefix(file, path.Join(s.Root, "runners")+"/") || strings.HasPrefix(file, "runners/")
	return isShell && (s.InBenchmarks(file) || inRunners) && s.Has(file) && !strings.Contains(file, "/deprecated/")
}

type fault struct {
	line             int
	subject, message string
}

func (f fault) key() string { return f.subject }

var faultMessages = map[shell.FaultKind]string{
	shell.BadSyntax: "The script does not parse: %s. Check it with `bash -n`.",
	shell.FlagAsCommand: "%s would be run as a command. " +
		"If it belongs to the command above, end each line between them with a backslash, and put no comment or empty line there.",
	shell.SpaceAfterBackslash: "White space follows the backslash in %s, so it joins no lines. Make it the line's last character, and in YAML use `|`.",
	shell.MissingDollar:       "The braces around %s have no `$` before them, so the name is passed and not its value. Add the `$`.",
	shell.BadSpacing:          "The shell misreads %s. Put spaces inside the brackets of a test, and none around the `=` of an assignment.",
	shell.PastedCharacter:     "%s has a curly quote, a long dash or an odd space, which the shell takes as plain text. Type it again.",
	shell.KeptQuotes:          "The server gets %s with its quotes. Remove them, or keep the arguments in an array.",
	shell.NotExpanded:         "The server gets %s as it stands, as a variable in single quotes is not expanded. Use double quotes.",
	shell.BadJSON:             "The program gets %s, which is not valid JSON. Check its commas, and that the shell neither splits it nor removes its quotes.",
	shell.Contradiction:       "These flags contradict each other: %s. Keep the one that is meant.",
	shell.LacksFlag:           "The server refuses to start unless both of these flags are given: %s. Add the second.",
	shell.JoinedWords:         "The server gets %s as one argument. Remove the quotes around it, or put a space before the backslash.",
	shell.BadYAML:             "The server reads its options from %s, and what the script writes there is not valid YAML. Check its indentation.",
	shell.JoinedCommand:       "The backslash at the end of this line makes %s an argument, so it is not run. Remove the backslash.",
	shell.WindowsLineEnds:     "The script has %s line ends, and bash reads the CR as part of each line's last word. Save it with LF line ends.",
	shell.FirstItemOnly:       "%s gives only the first item of that array. Write it as `\"${NAME[@]}\"`.",
	shell.LacksDPSize:         "SGLang ignores %s unless `--dp-size` is over 1. Set that size, or remove the flag.",
	shell.TooFewDevices:       "%s leaves the server fewer GPUs than its parallel sizes need. List more GPUs, or remove the variable.",
	shell.LacksValue:          "The server gets %s without a value. Add one, and check that no variable after the flag is empty.",
}

func describe(f shell.Fault) fault {
	subject := f.Text
	if f.Kind >= shell.KeptQuotes { // the points of a script share such a mistake, with other numbers in it
		subject = strings.Join(strings.FieldsFunc(subject, unicode.IsDigit), "")
	}
	return fault{f.Line, fmt.Sprint(f.Kind, " ", subject), fmt.Sprintf(faultMessages[f.Kind], quote(f.Text))}
}

// commandFaults returns the mistakes in a script's text, and in the launches that it reaches whatever the point is.
func (s *scripts) commandFaults(script *shell.Script) []fault {
	faults := group.Map(script.Faults, describe)
	return append(faults, group.Introduced(faults, group.Map(s.run(script, nil, nil).Faults, describe), fault.key)...)
}

// faultsInRecipes returns the mistakes in the flags and commands of the variants that some references select.
func (s *scripts) faultsInRecipes(refs []change.RecipeRef) (faults []fault) {
	var commands []yamlx.Pair
	for _, variant := range group.Unique(group.FlatMap(refs, change.RecipeRef.Variants), group.Self) {
		faults = append(faults, group.Map(group.FlatMap(variant.Roles(), func(role recipe.Role) []shell.Fault { return role.Launch.Faults() }), describe)...)
		commands = append(commands, recipe.Commands(variant.Root)...)
	}
	for _, command := range group.Unique(commands, group.Self) {
		for _, f := range s.commandFaults(shell.ParseScript([]byte(command.Value.Text))) {
			faults = append(faults, fault{command.Line, f.subject, "In " + quote(command.Key) + ": " + f.message})
		}
	}
	return group.Unique(faults, fault.key)
}

// faultsIn returns the mistakes in a script, and in the launches that it reaches for some points.
func (s *scripts) faultsIn(file string, points []matrix.Point) []fault {
	script := s.Script(file)
	faults := s.commandFaults(script)
	for _, point := range points {
		run := s.run(script, nil, s.VariablesFor(point, file, nil))
		faults = append(faults, group.Introduced(faults, group.Map(run.Faults, describe), fault.key)...)
	}
	var helpers []string
	for _, include := range script.Includes() {
		switch target, relative := includedFile(s.Side, file, include), path.Join(path.Dir(file), include.Relative); {
		case target != "":
			helpers = append(helpers, target)
		case include.Relative != "" && !include.Optional && !crossesLink(s.Side, relative):
			const format = "The script sources %s, which is not in the repository. Correct the path, which starts at the script's own folder."
			faults = append(faults, fault{include.Line, "source " + include.Relative, fmt.Sprintf(format, quote(relative))})
		}
	}
	return append(faults, rejectedFlags(s.Side, script, helpers[:min(len(helpers), maxIncludes)])...)
}

// includedFile returns the path of the script that a file includes, or "" if the side lacks it.
func includedFile(s *change.Side, file string, include shell.Include) string {
	target := path.Join(path.Dir(file), include.Relative)
	if include.Relative == "" {
		// A container mounts the repository at a path of its own, so use only the part after benchmarks/.
		root, _, _ := strings.Cut("/"+file, "/benchmarks/")
		_, inside, _ := strings.Cut("/"+include.Written, "/benchmarks/")
		target = path.Join(strings.TrimPrefix(root, "/"), "benchmarks", inside)
	}
	if !s.Has(target) {
		return ""
	}
	return target
}

// crossesLink reports whether a path that is not a file is, or leads through, a symbolic link or a submodule.
func crossesLink(s *change.Side, file string) bool {
	return file != "." && file != "/" && (s.HasEntry(file) || crossesLink(s, path.Dir(file)))
}

// rejectedFlags finds the calls that pass a function of a sourced helper a flag which that function rejects.
func rejectedFlags(s *change.Side, script *shell.Script, helpers []string) []fault {
	var faults []fault
	for _, call := range script.Calls {
		if _, own := script.Options[call.Name()]; own || !strings.Contains(call.String(), " --") {
			continue
		}
		// If several helpers define the function, the last one counts.
		for _, helper := range slices.Backward(helpers) {
			if options, defined := s.Script(helper).Options[call.Name()]; defined {
				for _, flag := range options.Rejected(call) {
					const format = "%s in %s rejects %s. Correct or remove the flag, or add it to that function."
					faults = append(faults, fault{call.Line, call.Name() + " " + flag, fmt.Sprintf(format, quote(call.Name()), quote(path.Base(helper)), quote(flag))})
				}
				break
			}
		}
	}
	return faults
}
