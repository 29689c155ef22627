package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// weight is how much a line says about a failure.
type weight int

const (
	ordinary weight = iota
	// followOn is a line that any failure causes.
	followOn
	// bare says that something failed, and no more.
	bare
	// vague is fatal, but may come from a fault elsewhere.
	vague
	// typed is an exception whose type shows a mistake in the code or its settings.
	typed
	// specific names the fault.
	specific
)

// mark is what a line says about the job's progress.
type mark uint16

const (
	// dying: the job's processes are going down.
	dying mark = 1 << iota
	// working: the server is up, or the benchmark runs.
	working
	// succeeded: some smaller thing went well.
	succeeded
	tidying
	retrying
	gaveUp
	// tolerated: the line itself says that the job goes on.
	tolerated
	// throttled: some server refuses requests as too many.
	throttled
	// notInIndex: a package manager finds no such package. It says the same if it could not download its index.
	notInIndex
	stepFailed
	frame
	// causedNext and handledBeforeNext link two of Python's tracebacks.
	causedNext
	handledBeforeNext
	ignoresNext
)

// logLine is a line of a log, classified by itself alone.
type logLine struct {
	text       string
	start, end int // of the part that matched
	cause      config.Cause
	weight     weight
	marks      mark
	exception  bool
	// own is set if one of the repository's own patterns, from the settings, matched.
	own bool
}

func (l logLine) has(marks mark) bool { return l.marks&marks != 0 }
func (l logLine) exists() bool        { return l.text != "" }
func (l logLine) blamesCluster() bool {
	return l.cause == config.Infrastructure || l.cause == config.BrokenRunner
}

// thrownAlone reports whether the line is only an exception from the author's code. Words such as "retrying" are then just part of its message.
func (l logLine) thrownAlone() bool {
	head, _, _ := strings.Cut(l.text, " ")
	return l.cause == config.Workload && strings.HasSuffix(head, "Error:")
}

// phrase is one pattern of a family.
type phrase struct {
	*family
	order   int
	prefix  string
	pattern *regexp.Regexp
}

const keyBytes = 3

// phrasesByKey indexes the phrases by their first letters, so that most lines need no regular expression.
var phrasesByKey = sync.OnceValue(func() map[string][]*phrase {
	byKey, order := map[string][]*phrase{}, 0
	for i := range families {
		for _, source := range families[i].patterns {
			pattern := regexp.MustCompile(source)
			prefix, _ := pattern.LiteralPrefix()
			order++
			byKey[prefix[:keyBytes]] = append(byKey[prefix[:keyBytes]], &phrase{&families[i], order, prefix, pattern})
		}
	}
	return byKey
})

// likelyPhrases returns those whose prefix starts a word of the line, in the families' order.
func likelyPhrases(lower string) []*phrase {
	var likely []*phrase
	byKey, inWord := phrasesByKey(), false
	for i := 0; i+keyBytes <= len(lower); i++ {
		isLetter := 'a' <= lower[i] && lower[i] <= 'z'
		if isLetter && !inWord {
			for _, p := range byKey[lower[i:i+keyBytes]] {
				if strings.HasPrefix(lower[i:], p.prefix) && !slices.Contains(likely, p) {
					likely = append(likely, p)
				}
			}
		}
		inWord = isLetter
	}
	slices.SortFunc(likely, func(a, b *phrase) int { return cmp.Compare(a.order, b.order) })
	return likely
}

// lowerASCII keeps every byte in its place, as strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

func classify(text string, extra []config.Signature) logLine {
	line, lower := logLine{text: text, cause: config.UnknownCause}, lowerASCII(text)
	for _, p := range likelyPhrases(lower) {
		decides := p.weight != ordinary
		if decides && line.weight != ordinary && p.marks == 0 {
			continue
		}
		at := p.pattern.FindStringIndex(lower)
		if at == nil {
			continue
		}
		line.marks |= p.marks
		if decides && line.weight == ordinary {
			line.cause, line.weight, line.start, line.end = cmp.Or(p.cause, config.UnknownCause), p.weight, at[0], at[1]
		}
	}
	named := line
	line.classifyException()
	line.classifyByOwn(extra, named)
	return line
}

var (
	// An exception is known by its ending (torch.OutOfMemoryError, struct.error) or by its module (torch._dynamo.exc.Unsupported).
	exceptionName = lazy.Regexp(`(?:^|[\s:\]'"(])(?:\w+\.)*?([A-Z]\w*Error|(?:[A-Z]\w*)?Exception|\w+\.[Ee]rror|(?:exc|errors|exceptions)\.[A-Z]\w+)(:|$| ?\()`)
	// These look like exceptions, but are a logger or a call.
	notException = lazy.Regexp(`(?i)corn\.error|\.error ?\($`)
	// These are never the cluster's fault, whatever their message says.
	codeMistake = lazy.Regexp(`^(Key|Attribute|Type|Name|UnboundLocal|Index|NotImplemented|Syntax|Indentation|Recursion|ModuleNotFound)Error$`)
	badValue    = lazy.Regexp(`(Value|Assertion|Import|Validation|Compilation|Config\w*|Argument|Overflow)Error$`)
	// These may be anyone's fault.
	outsideFault = lazy.Regexp(`^(OS|IO|EOF|ZeroDivision|JSONDecode|CalledProcess|Dist\w+|ZMQ|URL|SSL|` +
		`Cancelled|BrokenPipe)Error$|Connect|HTTP|Client|Request|Protocol|^Exception$|^(socket|shutil|zlib|os)\.|\..*(Timeout|Retry)`)
)

// classifyException lets an exception's type decide where its message does not.
func (l *logLine) classifyException() {
	if !strings.Contains(l.text, "rror") && !strings.Contains(l.text, "Exception") && !strings.Contains(l.text, ".exc") {
		return
	}
	for _, at := range exceptionName().FindAllStringSubmatchIndex(l.text, 4) {
		name := l.text[at[2]:at[3]]
		if notException().MatchString(l.text[at[2]:at[1]]) {
			continue
		}
		l.exception = true
		isMistake := codeMistake().MatchString(name) || badValue().MatchString(name)
		switch {
		case l.weight == specific && (l.cause == config.Workload || !codeMistake().MatchString(name)):
			return
		case l.weight == followOn && (!isMistake || at[2] < l.end):
			continue // the line may go on to quote the worker's own exception
		case isMistake:
			l.cause, l.weight = config.Workload, typed
		case l.weight == vague:
			return
		case outsideFault().MatchString(name):
			l.cause, l.weight = config.UnknownCause, vague
		default:
			l.cause, l.weight = config.Workload, vague
		}
		l.start, l.end = at[2], min(at[2]+quotedBytes, len(l.text))
		return
	}
}

// If a line shows several causes, the later one in this list wins: a rerun helps less with it.
var causesByWeight = []config.Cause{config.UnknownCause, config.Infrastructure, config.BrokenRunner, config.Workload}

func outweighs(a, b config.Cause) bool {
	return slices.Index(causesByWeight, a) > slices.Index(causesByWeight, b)
}

// classifyByOwn applies the settings' patterns. They override a guess, but not a specific fault whose cause ranks higher in causesByWeight.
func (l *logLine) classifyByOwn(extra []config.Signature, named logLine) {
	least := config.UnknownCause
	if named.weight == specific {
		least = named.cause
	}
	for _, own := range extra {
		if outweighs(least, own.Cause) {
			continue
		}
		if at := own.Pattern.FindStringIndex(l.text); at != nil {
			l.cause, l.weight, l.start, l.end, l.own = own.Cause, specific, at[0], at[1], true
			least = own.Cause
		}
	}
}

var logLevel = lazy.Regexp(`\b(WARN|INFO|DEBUG|ERROR|FATAL|CRITICAL|FAIL)|\b(?i:(warn)(?:ing)?|error|` +
	`fatal)[:\]]|\w(Warn)ing:|\b(W)\d{3,4} |\[(W)[\] ]|^(W): |\blevel"?[=:] ?"?(warn)`)

// isRemark reports whether the line's log level says that it is no failure.
func (l logLine) isRemark() bool {
	level := logLevel().FindStringSubmatch(l.text)
	switch {
	case level == nil, strings.Contains(l.text, "NCCL WARN"): // NCCL has no higher level
		return false
	case level[1] == "INFO" || level[1] == "DEBUG":
		// A launcher may relay a worker's fatal exception at this level.
		return l.cause != config.Workload || !l.exception
	}
	return level[1] == "WARN" || cmp.Or(level[2:]...) != ""
}

var (
	timestamp  = lazy.Regexp(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	colourCode = lazy.Regexp(`\x1b\[[0-9;]*[A-Za-z]|\x1b_bk;[^\x07]*\x07`)
)

// printedText returns what the job printed. It is "" for the echo of a script, as
// scripts mention errors that did not happen.
func printedText(raw string) string {
	if strings.Contains(raw, "\x1b[36;1m") {
		return ""
	}
	text := raw[len(timestamp().FindString(raw[:min(len(raw), 48)])):]
	if strings.Contains(text, "\x1b") {
		text = colourCode().ReplaceAllString(text, "")
	}
	if traced := strings.TrimLeft(text, "+"); traced != text && strings.HasPrefix(traced, " ") {
		return ""
	}
	return strings.TrimSpace(text)
}
