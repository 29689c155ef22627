// Package scriptrules has the rules about launch scripts.
package scriptrules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote = yamlx.Quote

// maxIncludes is how many other scripts are read for one script.
const maxIncludes = 16

// ShellBroken reports the mistakes that a changed script gains.
func ShellBroken(p *rules.Pass) {
	for _, file := range p.Changed {
		if _, conflicted := p.Markers[file]; conflicted || !isLaunchScript(p.Head, file) {
			continue
		}
		faults := faultsIn(p.Head, file)
		// If the base does not parse, it is not known which mistakes are new, so report none.
		if len(faults) == 0 || p.Base.Script(p.BasePath(file)).Unparsed != nil {
			continue
		}
		for _, f := range group.Introduced(faultsIn(p.Base, p.BasePath(file)), faults, func(f fault) string { return f.subject }) {
			p.Report(file, f.line, file+" "+f.subject, "%s", f.message)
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

var faultMessages = map[shell.FaultKind]string{
	shell.BadSyntax: "The script does not parse: %s. Check it with `bash -n`.",
	shell.FlagAsCommand: "%s would be run as a command. " +
		"If it belongs to the command above, end each line between them with a backslash, and put no comment or empty line there.",
	shell.SpaceAfterBackslash: "White space follows the backslash in %s, so the command ends here. Make the backslash the line's last character.",
	shell.MissingDollar:       "The braces around %s have no `$` before them, so the name is passed and not its value. Add the `$`.",
}

func describe(f shell.Fault) fault {
	return fault{f.Line, fmt.Sprint(f.Kind, " ", f.Text), fmt.Sprintf(faultMessages[f.Kind], quote(f.Text))}
}

func faultsIn(s *change.Side, file string) []fault {
	script := s.Script(file)
	if script.Unparsed != nil {
		return []fault{describe(*script.Unparsed)}
	}
	var faults []fault
	brokenLine := -1
	for _, f := range script.Faults {
		if f.Kind == shell.SpaceAfterBackslash {
			brokenLine = f.Line
		}
		// A flag on the line after a broken continuation is the same mistake.
		if f.Kind != shell.FlagAsCommand || f.Line != brokenLine+1 {
			faults = append(faults, describe(f))
		}
	}
	var helpers []string
	for _, include := range script.Includes() {
		switch target, relative := includedFile(s, file, include), path.Join(path.Dir(file), include.Relative); {
		case !include.Sourced:
		case target != "":
			helpers = append(helpers, target)
		case include.Relative != "" && !include.Optional && !crossesLink(s, relative):
			const format = "The script sources %s, which is not in the repository. Correct the path, which starts at the script's own folder."
			faults = append(faults, fault{include.Line, "source " + include.Relative, fmt.Sprintf(format, quote(relative))})
		}
	}
	return append(faults, rejectedFlags(s, script, helpers[:min(len(helpers), maxIncludes)])...)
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
	return file != "." && file != "/" && (s.Entry(file).ID != "" || crossesLink(s, path.Dir(file)))
}

// rejectedFlags finds the calls that pass a function of a sourced helper a flag which that function rejects.
func rejectedFlags(s *change.Side, script *change.Script, helpers []string) []fault {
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
