package shell

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const (
	engines = `vllm|sglang|tensorrt[-_]llm|atom`
	// The engines, and the libraries that an image ships as part of them.
	engineParts = engines + `|aiter|flashinfer|sgl_kernel|triton|deep_gemm|deep_ep|lmcache|mori|mooncake|nixl|tilert|dynamo`
)

var (
	stripOption   = lazy.Regexp(`^(-[a-zA-Z]*p\d*|--strip(=\d+)?)$`)
	inPlaceOption = lazy.Regexp(`^(-[a-zA-Z]*i|--in-place)`)
	sedInPlace    = lazy.Regexp(`^(-i(\.\w+)?|--in-place)$`) // for find, whose -iname would match inPlaceOption
	dryRunOption  = lazy.Regexp(`^--(dry-run|check|stat|numstat|summary)$`)
	applyOption   = lazy.Regexp(`^--apply$`)
	backupName    = lazy.Regexp(`(?i)[._-](bak|backup|orig|original|old|pristine|saved?)([._-][^/]*)?$|~$|^\$\{?\w*(backup|_bak)\w*\}?$`)

	// Files that a server writes into its own folder.
	outputName = lazy.Regexp(`\.(log|out|pid)$`)
	// The options of pip whose value is a location, and not a package.
	placeOption = lazy.Regexp(`^(--(cache-dir|python|target|prefix|root|(extra-)?index-url|find-links)|-[tif])$`)

	installedPath = lazy.Regexp(`(site|dist)-packages|getsitepackages|(?i:/(sgl|vllm)-workspace/|/app/)(?i:` + engineParts + `)\b`)
	moduleLookup  = lazy.Regexp(`\.__(file|path)__|find_spec\(|inspect\.get(source)?file|pip3? show|purelib`)
	enginePart    = lazy.Regexp(`(?i)\b(` + engineParts + `)\b`)
	// Benchmark and eval tools, which are not part of the engine.
	harness  = lazy.Regexp(`lm[-_]eval|minisweagent|swebench|swerex|aiperf|srtctl`)
	launcher = lazy.Regexp(`(?i)srtctl|srt[-_]slurm($|[^-]|-[^r]|-r[^e]|-re[^c])|\$\{?SRT_`)

	pythonCommand = lazy.Regexp(`(?i)^(python|\$\{?\w*py)`)
	pythonWrite   = lazy.Regexp(`\.write(_text|_bytes|lines)?\(|shutil\.(copy|move)|inplace=True`)
	streamWrite   = lazy.Regexp(`(stdout|stderr|\bos)\.write\(`)
	pythonEdit    = lazy.Regexp(`\.replace\(|\.subn?\(|\.py["']|\.read(_text|_bytes|lines)?\(`)

	// A requirement, wheel, repository or checkout of an engine.
	engineSource = lazy.Regexp(`(?i)^(` + engines + `)(\[.*\])? ?($|[=<>~@])|` +
		`/(` + engines + `)(-\d[^/]*\.whl|-[^/]*\*[^/]*\.whl|(\.git)?([@#].*)?|(-src|_src)?(/python)?/?(\[.*\])?)$`)
	localSource   = lazy.Regexp(`^(\.|(\./)?python)/?(\[.*\])?$|^(\./)?dist/`)
	commandUsed   = lazy.Regexp(`\$\(\s*(\w+)`)
	enginePackage = lazy.Regexp(`^(b/)?(python/)?(` + engineParts + `)/`)
	patchTarget   = lazy.Regexp(`(?m)^\+\+\+ (\S+)`)
)

// PatchesLauncher reports whether a patch file is for the job launcher.
func PatchesLauncher(file string, content []byte) bool {
	forLauncher := launcher().MatchString(path.Base(file))
	for _, match := range patchTarget().FindAllSubmatch(content, -1) {
		if launcher().Match(match[1]) {
			forLauncher = true
		} else if enginePackage().Match(match[1]) {
			return false
		}
	}
	return forLauncher
}

// throughVariables extends a test of text to words. A word passes if its text does, or any value that its variables may have.
func (s *Script) throughVariables(test func(string) bool) func(Word) bool {
	var queue []string
	users := map[string][]string{}
	for name, words := range s.assigned {
		for _, word := range words {
			if test(word.Text) {
				queue = append(queue, name)
			}
			for _, used := range word.variables() {
				users[used] = append(users[used], name)
			}
		}
	}
	holds := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !holds[name] {
			holds[name], queue = true, append(queue, users[name]...)
		}
	}
	return func(word Word) bool {
		return test(word.Text) || slices.ContainsFunc(word.variables(), func(name string) bool { return holds[name] })
	}
}

// mentionsInstalledEngine reports whether text has, or looks up, a path of the installed engine.
func mentionsInstalledEngine(text string) bool {
	if !installedPath().MatchString(text) && !moduleLookup().MatchString(text) {
		return false
	}
	return enginePart().MatchString(text) || installedPath().MatchString(text) && !harness().MatchString(text)
}

// folder says whether the working directory is in the installed engine, the launcher, or a checkout of an engine.
type folder struct{ inInstalled, inLauncher, inSource bool }

// patchFinder follows a script's calls, and the folder that they run in.
type patchFinder struct {
	script                                          *Script
	installed, ofLauncher, isEngineSource, isDryRun func(Word) bool
	folder
	// subshell is that of the latest call. outer is the folder outside any subshell.
	subshell uint
	outer    folder
	// clones are the folders that an engine was cloned into, as written.
	clones map[string]bool
}

func newPatchFinder(s *Script) *patchFinder {
	finders, lookups := map[string]bool{}, map[string]bool{}
	for name, body := range s.functions {
		finders[name], lookups[name] = mentionsInstalledEngine(body), moduleLookup().MatchString(body)
	}
	return &patchFinder{
		script: s, clones: map[string]bool{}, isDryRun: s.throughVariables(dryRunOption().MatchString),
		ofLauncher: s.throughVariables(launcher().MatchString), isEngineSource: s.throughVariables(engineSource().MatchString),
		installed: s.throughVariables(func(text string) bool {
			used := commandUsed().FindStringSubmatch(text)
			return mentionsInstalledEngine(text) || used != nil && (finders[used[1]] || lookups[used[1]] && enginePart().MatchString(text))
		}),
	}
}

// Patches returns the calls that apply a patch, edit the installed engine or replace it.
func (s *Script) Patches() []Call {
	return group.Filter(s.Calls, newPatchFinder(s).patches)
}

// patches must get the calls in their order.
func (f *patchFinder) patches(call Call) bool {
	if len(call.Words) == 0 {
		return false
	}
	if f.subshell == 0 {
		f.outer = f.folder
	}
	if call.subshell != f.subshell { // a `cd` in a subshell ends with that subshell
		f.folder, f.subshell = f.outer, call.subshell
	}
	name, arguments, last := call.Name(), call.Words[1:], call.Words[len(call.Words)-1]
	has := func(form *regexp.Regexp) bool {
		return slices.ContainsFunc(arguments, func(word Word) bool { return form.MatchString(word.Text) })
	}
	exempt := func() bool {
		forLauncher := f.inLauncher || slices.ContainsFunc(slices.Concat(arguments, call.Reads), f.ofLauncher)
		return slices.ContainsFunc(arguments, f.isDryRun) && !has(applyOption()) || forLauncher && !slices.ContainsFunc(arguments, f.installed)
	}
	switch name {
	case "cd", "pushd", "popd":
		f.inInstalled, f.inLauncher = f.installed(last), f.ofLauncher(last)
		f.inSource = f.isCheckout(last) || f.inSource && last.Text == "python"
		return false
	case "git":
		if gitVerb(arguments) == "clone" && slices.ContainsFunc(arguments, f.isEngineSource) {
			f.clones[last.Text] = true
		}
		return gitVerb(arguments) == "apply" && !exempt() || f.movesInstalledCheckout(arguments)
	case "curl", "wget", "tar", "unzip":
		if f.overwrites(destination(name, arguments)) {
			return true
		}
	case "find":
		runsSed := slices.ContainsFunc(arguments, func(word Word) bool { return word.Text == "sed" })
		return runsSed && has(sedInPlace()) && f.installed(arguments[0])
	case "patch":
		return (has(stripOption()) || f.inInstalled || slices.ContainsFunc(arguments, f.installed)) && !exempt()
	case "sed", "perl":
		if has(inPlaceOption()) && (f.installed(last) || f.inInstalled && !strings.HasPrefix(last.Text, "/") && !last.Variable) {
			return true
		}
	case "cp", "mv", "tee", "install", "rsync", "ln":
		return f.overwrites(cmp.Or(destination(name, arguments), last))
	}
	return slices.ContainsFunc(call.Writes, f.overwrites) || f.installsEngine(call) && !has(dryRunOption()) || f.editsInPython(call)
}

func (f *patchFinder) overwrites(target Word) bool {
	isModuleHere := f.inInstalled && !target.Variable && !path.IsAbs(target.Text) && path.Ext(target.Text) == ".py"
	isHarmless := func(name string) bool { return backupName().MatchString(name) || outputName().MatchString(name) }
	return (f.installed(target) || isModuleHere) && !isHarmless(target.Text) && !isHarmless(f.script.expandLeadingVariable(target.Text))
}

// destinationOptions are the options that tell each program where to write.
var destinationOptions = map[string][]string{
	"curl": {"-o", "--output"}, "wget": {"-O", "-P"}, "tar": {"-C"}, "unzip": {"-d"}, "cp": {"-t"}, "mv": {"-t"}, "install": {"-t"},
}

// destination returns the value of such an option. It is empty if there is none, or if tar does not extract.
func destination(program string, arguments []Word) Word {
	if program == "tar" && !extracts(arguments) {
		return Word{}
	}
	for i := 1; i < len(arguments); i++ {
		if slices.Contains(destinationOptions[program], arguments[i-1].Text) {
			return arguments[i]
		}
	}
	return Word{}
}

var extractOption = lazy.Regexp(`^(-[A-Za-z]*x[A-Za-z]*|--extract)$`)

// extracts reports whether tar's arguments ask it to extract. The first argument may be options without a dash.
func extracts(arguments []Word) bool {
	return slices.ContainsFunc(arguments, func(word Word) bool { return extractOption().MatchString(word.Text) }) ||
		len(arguments) > 0 && extractOption().MatchString("-"+arguments[0].Text)
}

// movesInstalledCheckout reports whether git brings other commits into the image's own checkout of an engine.
func (f *patchFinder) movesInstalledCheckout(arguments []Word) bool {
	inInstalled := f.inInstalled
	if len(arguments) > 1 && arguments[0].Text == "-C" {
		inInstalled = f.installed(arguments[1])
	}
	return inInstalled && slices.Contains([]string{"am", "cherry-pick", "checkout", "switch", "merge", "pull"}, gitVerb(arguments))
}

func (f *patchFinder) isCheckout(word Word) bool {
	folder := strings.TrimSuffix(path.Clean(word.Text), "/python")
	return f.clones[word.Text] || f.clones[folder] || f.isEngineSource(word) || f.isEngineSource(Word{Text: "/" + folder})
}

func (f *patchFinder) installsEngine(call Call) bool {
	at := slices.IndexFunc(call.Words, func(word Word) bool { return word.Text == "install" || word.Text == "develop" })
	if at < 1 || call.Name() == "echo" {
		return false
	}
	if call.Words[at-1].Text == "setup.py" {
		return f.inSource
	}
	if !slices.ContainsFunc(call.Words[:at], func(word Word) bool { return strings.Contains(strings.ToLower(word.Text), "pip") }) {
		return false
	}
	for i := at + 1; i < len(call.Words); i++ {
		word := call.Words[i]
		isEngine := f.isCheckout(word) || f.inSource && localSource().MatchString(word.Text)
		if isEngine && !placeOption().MatchString(call.Words[i-1].Text) {
			return true
		}
	}
	return false
}

// editsInPython reports whether inline Python edits the installed engine. The program may also be passed to a function, or saved to a file.
func (f *patchFinder) editsInPython(call Call) bool {
	_, isFunction := f.script.functions[call.Name()]
	saved := slices.ContainsFunc(call.Writes, func(word Word) bool { return strings.HasSuffix(word.Text, ".py") })
	if !pythonCommand().MatchString(call.Name()) && !isFunction && !saved {
		return false
	}
	program := call.String() + "\n" + call.Input
	writes := pythonWrite().MatchString(streamWrite().ReplaceAllString(program, ""))
	// A program that finds a module and writes, but edits no text, is probably writing a log.
	if !writes || !pythonEdit().MatchString(program) && !installedPath().MatchString(program) {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(call.Env)), f.installed) || f.installed(Word{program, true})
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
