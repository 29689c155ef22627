package shell

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

var (
	startOfJSON = lazy.Regexp(`(?s)^\{.*["':]`)
	unquotedKey = lazy.Regexp(`^\{\s*[\w'.-]+\s*:`)
	// These are two arguments in one word: "--a 4" in quotes, or 4--a after a backslash with no space around it.
	joinedWords = lazy.Regexp(`^--[\w.-]+ |^(\d+|--\w+(-\w+)*)--[a-z]`)
	takesValue  = lazy.Regexp(`^--(max-[\w-]+|tp|port|[\w-]+-(size|length|path|dtype|backend|parser|config|utilization))$`)
	braced      = lazy.Regexp(`^\{([A-Z][A-Z0-9_]+)\}$`)
	// A program may take a list by repeating a flag, but seldom a list of numbers or switches.
	singleValue = lazy.Regexp(`^([\d.]+|true|false)$`)
)

// exclusiveFlags are pairs of switches that an engine refuses together, or of which it drops the first.
var exclusiveFlags = [][2]string{
	{"--enable-hierarchical-cache", "--disable-radix-cache"},
	{"--enable-lmcache", "--disable-radix-cache"},
	{"--kv-offloading-size", "--no-enable-prefix-caching"},
}

// flagFaults is like Launch.Faults, for a program whose flags are not known. So it reports less.
func (c Call) flagFaults() (faults []Fault) {
	flags := new(Engine).ParseFlags(c.Words)
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		switch flag := flags[name]; {
		case len(name) < 3 || flag.Variable || c.Name() == "jq":
		case singleValue().MatchString(flag.overridden) && singleValue().MatchString(flag.String()):
			faults = append(faults, Fault{Contradiction, c.Line, flag.bothValues(name)})
		case strings.HasPrefix(flag.Values[""], `{"`) && json.NewDecoder(strings.NewReader(flag.Values[""])).Decode(new(json.RawMessage)) != nil:
			faults = append(faults, Fault{BadJSON, c.Line, flag.Values[""]})
		}
	}
	return faults
}

func (f Flag) bothValues(name string) string {
	return fmt.Sprintf("--%s %s … --%[1]s %[3]s", name, f.overridden, f)
}

// Faults returns the arguments that cannot do what they say: broken quoting, and flags that contradict each other.
func (l Launch) Faults() (faults []Fault) {
	add := func(kind FaultKind, text string) { faults = append(faults, Fault{kind, l.Line, text}) }
	for i, word := range l.arguments {
		value := word.Text
		if flagForm().MatchString(value) {
			_, value, _ = strings.Cut(value, "=")
		}
		switch {
		case takesValue().MatchString(word.Text) && !switchForm().MatchString(word.Text[2:]) &&
			(i+1 == len(l.arguments) || flagForm().MatchString(l.arguments[i+1].Text)):
			add(LacksValue, word.Text)
		case joinedWords().MatchString(word.Text):
			add(JoinedWords, word.Text)
		case braced().MatchString(word.Text):
			add(MissingDollar, strings.Trim(value, "{}"))
		case strings.HasPrefix(value, "'") || strings.HasPrefix(value, `"`):
			add(KeptQuotes, value)
		case !word.Variable && variableName().MatchString(value):
			add(NotExpanded, value)
		case unquotedKey().MatchString(value) || !word.Variable && (value == "{" || startOfJSON().MatchString(value)) && !json.Valid([]byte(value)):
			add(BadJSON, value)
		}
	}
	given := group.Set(slices.Collect(maps.Values(l.Flags)), func(flag Flag) string { return flag.Name })
	pairs := slices.Clone(exclusiveFlags)
	for _, name := range slices.Sorted(maps.Keys(l.Flags)) {
		if flag := l.Flags[name]; flag.overridden != "" {
			add(Contradiction, flag.bothValues(name))
		}
		if feature, enables := strings.CutPrefix(name, "enable-"); enables {
			pairs = append(pairs, [2]string{"--" + name, "--disable-" + feature})
		}
	}
	for _, pair := range pairs {
		if given[pair[0]] && given[pair[1]] {
			add(Contradiction, pair[0]+" … "+pair[1])
		}
	}
	if given["--enable-auto-tool-choice"] && l.lacks("tool-call-parser") {
		add(LacksFlag, "--enable-auto-tool-choice --tool-call-parser NAME")
	}
	return append(faults, l.sizeFaults()...)
}

// sizeFaults returns the parallel sizes that do not fit each other, or the GPUs that the server may use.
func (l Launch) sizeFaults() (faults []Fault) {
	add := func(kind FaultKind, text string) { faults = append(faults, Fault{kind, l.Line, text}) }
	dpAttention := l.Flags["enable-dp-attention"].Name == "--enable-dp-attention"
	for _, part := range []string{"dp-size", "ep-size"} { // SGLang takes both out of its tensor-parallel group
		tp, size := l.Flags.Int("tp-size"), l.Flags.Int(part)
		if l.Engine == SGLang && tp > 0 && size > 0 && tp%size != 0 && (part == "ep-size" || dpAttention) {
			add(Contradiction, fmt.Sprintf("--tp-size %d … --%s %d", tp, part, size))
		}
	}
	// SGLang turns DP attention off at a size of 1, unless it splits the prefill by context.
	isSizeOne := l.Flags.Int("dp-size") == 1 || l.lacks("dp-size")
	if l.Engine == SGLang && dpAttention && isSizeOne && l.Flags.Int("tp-size") > 1 && l.lacks("attn-dp-size", "attn-cp-size", "enable-prefill-cp") {
		add(LacksDPSize, "--enable-dp-attention")
	}
	// TRT may span nodes with no flag to show it, as mpirun starts its ranks.
	onOneNode := !l.MultiNode && l.Engine != TRT && (l.Flags.Int("nnodes") == 1 || l.lacks("nnodes")) && l.lacks("distributed-executor-backend")
	needed := max(l.Flags.Int("tensor-parallel-size"), l.Flags.Int("tp-size"), l.Flags.Int("tp")) *
		max(l.Flags.Int("pipeline-parallel-size"), l.Flags.Int("pp-size"), 1)
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"} {
		if devices := l.Env[name]; onOneNode && devices.Text != "" && !devices.Variable && strings.Count(devices.Text, ",")+1 < needed {
			add(TooFewDevices, name+"="+devices.Text)
		}
	}
	return faults
}

// lacks reports whether it is certain that a launch has none of some flags.
func (l Launch) lacks(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return l.Flags[name].Name != "" || l.MayHave(name) })
}
