package review

import (
	"fmt"
	"path"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var shellBroken = Rule{
	ID: "shell-broken", Level: config.Warning,
	Doc: "A changed or moved `.sh` or `.slurm` file under `benchmarks/` or `runners/`, outside `deprecated/`, does not parse; has a command that starts with `-`, or white space after a continuation backslash; sources a path beside itself that is not in the tree; passes a sourced helper a flag that it rejects; or has `={NAME}` without `$`.",
	run: func(p *ruleRun) {
		for _, file := range p.changed {
			if _, conflicted := p.markers[file]; conflicted || !p.head.runsAsShell(file) {
				continue
			}
			faults := p.shellFaults(p.Head, file)
			if len(faults) == 0 {
				continue
			}
			was := p.basePath(file)
			// What a base that does not parse was hiding is unknown, and must not trouble its repair.
			if p.scriptIfReadable(p.Base, was).Unparsed != nil {
				continue
			}
			for _, fault := range group.Introduced(p.shellFaults(p.Base, was), faults, func(f shellFault) string { return f.subject }) {
				p.report(file, fault.line, file+" "+fault.subject, "%s", fault.message)
			}
		}
	},
}

func (s *side) runsAsShell(file string) bool {
	isShell := path.Ext(file) == ".sh" || path.Ext(file) == ".slurm"
	inRunners := strings.HasPrefix(file, path.Join(s.layout.Root, "runners")+"/") || strings.HasPrefix(file, "runners/")
	return isShell && (s.inBenchmarks(file) || inRunners) && s.commit.Has(file) && !strings.Contains(file, "/deprecated/")
}

type shellFault struct {
	line             int
	subject, message string
}

var shellFaultMessages = map[launch.FaultKind]string{
	launch.BadSyntax:           "The script does not parse: %s. Check it with `bash -n`.",
	launch.FlagAsCommand:       "%s would be run as a command. If it belongs to the command above, end each line between them with a backslash, and put no comment or empty line there.",
	launch.SpaceAfterBackslash: "White space follows the backslash in %s, so the command ends here. Make the backslash the line's last character.",
	launch.MissingDollar:       "The braces around %s have no `$` before them, so the name is passed and not its value. Add the `$`.",
}

func (c *change) shellFaults(commit *repo.Commit, file string) []shellFault {
	script := c.scriptIfReadable(commit, file)
	describe := func(fault launch.Fault) shellFault {
		text := quote(strings.ReplaceAll(fault.Text, "`", "'"))
		return shellFault{fault.Line, fmt.Sprint(fault.Kind, " ", fault.Text), fmt.Sprintf(shellFaultMessages[fault.Kind], text)}
	}
	if script.Unparsed != nil {
		return []shellFault{describe(*script.Unparsed)}
	}
	var faults []shellFault
	cutLine := -1
	for _, slip := range script.Slips {
		if slip.Kind == launch.SpaceAfterBackslash {
			cutLine = slip.Line
		}
		if followsCut := slip.Kind == launch.FlagAsCommand && slip.Line == cutLine+1; !followsCut {
			faults = append(faults, describe(slip))
		}
	}
	var helpers []string
	for _, include := range script.Includes() {
		target := includedFile(commit, file, include)
		switch {
		case !include.Sourced:
		case target != "":
			helpers = append(helpers, target)
		case include.Beside != "" && !include.Optional:
			target = path.Join(path.Dir(file), include.Beside)
			if !behindLink(commit, target) {
				faults = append(faults, shellFault{include.Line, "source " + include.Beside, fmt.Sprintf("The script sources %s, which is not in the repository. Correct the path, which starts at the script's own folder.", quote(target))})
			}
		}
	}
	return append(faults, c.rejectedFlags(commit, script, helpers[:min(len(helpers), maxIncludedScripts)])...)
}

// maxIncludedScripts is how many other scripts are followed from one.
const maxIncludedScripts = 16

// includedFile returns the path of what a script includes, or "" if the commit lacks it.
func includedFile(commit *repo.Commit, file string, include launch.Include) string {
	target := path.Join(path.Dir(file), include.Beside)
	if include.Beside == "" {
		// Containers have the repository under a path of their own.
		root, _, _ := strings.Cut("/"+file, "/benchmarks/")
		_, inside, _ := strings.Cut("/"+include.Written, "/benchmarks/")
		target = path.Join(strings.TrimPrefix(root, "/"), "benchmarks", inside)
	}
	if !commit.Has(target) {
		return ""
	}
	return target
}

// behindLink reports whether a path is, or leads through, a symbolic link or a submodule.
func behindLink(commit *repo.Commit, file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if commit.Entry(file) != (repo.Entry{}) {
			return true
		}
	}
	return false
}

func (c *change) rejectedFlags(commit *repo.Commit, script *launch.Script, helpers []string) []shellFault {
	var faults []shellFault
	for _, call := range script.Calls {
		if _, own := script.Options(call.Name()); own || !strings.Contains(call.String(), " --") {
			continue
		}
		var options *launch.Options
		var home string
		for _, helper := range helpers {
			if found, defined := c.scriptIfReadable(commit, helper).Options(call.Name()); defined {
				options, home = found, helper
			}
		}
		if options == nil {
			continue
		}
		for _, flag := range options.Rejected(call) {
			faults = append(faults, shellFault{call.Line, call.Name() + " " + flag, fmt.Sprintf("%s in %s rejects %s. Correct or remove the flag, or add it to that function.", quote(call.Name()), quote(path.Base(home)), quote(flag))})
		}
	}
	return faults
}
