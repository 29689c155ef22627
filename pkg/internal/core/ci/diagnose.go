package ci

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/config"
)

const (
	// MaxLogBytes is how much of one log is read.
	MaxLogBytes  = 256 << 20
	maxLineBytes = 16 << 10
	quotedBytes  = 180
)

// Diagnosis is why a job failed, by its log.
type Diagnosis struct {
	Cause config.Cause `json:"cause"`
	// Line is the one that decided it, or "".
	Line    string `json:"line"`
	LogRead bool   `json:"log_read"`
	// Pending is set while the log waits to be read for the first time.
	Pending bool `json:"-"`
}

// signature is a pattern, and a word in lower case that spares most lines the pattern.
type signature struct {
	cause   config.Cause
	word    []byte
	pattern *regexp.Regexp
}

var builtIn = sync.OnceValue(func() []signature {
	sign := func(cause config.Cause, word, pattern string) signature {
		if pattern == "" {
			pattern = regexp.QuoteMeta(word)
		}
		return signature{cause, []byte(word), regexp.MustCompile("(?i)" + pattern)}
	}
	return []signature{
		sign(config.Workload, "out of memory", `(CUDA|HIP)( error:)? out of memory`),
		sign(config.Workload, "hsa_status_error_out_of_resources", ""),
		sign(config.Workload, "_check_enough_kv_cache_memory", ""),
		sign(config.Workload, "cuda_error_illegal_address", ""),
		sign(config.Workload, "an illegal memory access was encountered", ""),
		sign(config.Workload, "unrecognized", `unrecognized (argument|option|config)`),
		sign(config.Workload, "unknown", `unknown (argument|(config )?field|config(uration)? (key|option))`),
		sign(config.Workload, "unexpected keyword argument", `(error|exception).*unexpected keyword argument`),
		sign(config.Workload, "extra inputs are not permitted", ""),
		sign(config.Workload, "manifest", `manifest unknown|manifest for \S+ not found|/manifests/\S+ returned error code: 404`),
		sign(config.Workload, "not found", `failed to resolve reference .*not found|(image|tag) \S+ not found`),
		sign(config.Workload, "does not exist", `image tag .*does not exist`),
		sign(config.Workload, "threshold", `(fail|error|eval|score|accuracy).*(below|<).*threshold`),

		sign(config.BrokenRunner, "eacces", `EACCES\b.*\b(rmdir|unlink|scandir|rename|_work|checkout)\b`),

		sign(config.Infrastructure, "node failure", `srun: (error: )?Node failure|DUE TO NODE FAILURE`),
		sign(config.Infrastructure, "no space left on device", ""),
		sign(config.Infrastructure, "pyxis", `pyxis: +failed to create container filesystem`),
		sign(config.Infrastructure, "enroot-aufs2ovlfs: failed to set capabilities", ""),
		sign(config.Infrastructure, "docker.sock", `permission denied.*docker\.sock|docker\.sock.*permission denied`),
		sign(config.Infrastructure, "could not resolve host", ""),
		sign(config.Infrastructure, "address already in use", ""),
		sign(config.Infrastructure, "gpus still draining", ""),
		sign(config.Infrastructure, "pending", `\bpod\b.*\b(stayed|remained|stuck|timed out|never left|still)\b.*\bPending\b.*\b(after|for|timeout|giving up)\b|\bpod\b.*\b(stayed|remained|stuck|never left)\b.*\bPending\b|(timed out|timeout).*\bpod\b.*\bPending\b`),
		sign(config.Infrastructure, "lost co", `runner.*lost (communication|contact)`),
		sign(config.Infrastructure, "the runner has received a shutdown signal", ""),
	}
})

// Where a log shows several causes, the one that a rerun helps least wins.
var causesByWeight = []config.Cause{config.UnknownCause, config.Infrastructure, config.BrokenRunner, config.Workload}

var (
	timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	// Servers warn of these, and carry on.
	harmless   = regexp.MustCompile(`(?i)\bwarn(ing)?\b.*(unknown|unrecognized|already in use)`)
	colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// The runner echoes a step's script in this colour, and scripts mention errors that did not happen.
	echoedScript = []byte("\x1b[36;1m")
)

// Diagnose reads a job's log, holding one line at a time. A log that runs past
// MaxLogBytes is never put down to infrastructure, as its end was not seen.
func Diagnose(log io.Reader, extra []config.Signature) (Diagnosis, error) {
	signatures := slices.Clone(builtIn())
	for _, own := range extra {
		signatures = append(signatures, signature{own.Cause, nil, own.Pattern})
	}
	found := Diagnosis{Cause: config.UnknownCause, LogRead: true}
	limited := &io.LimitedReader{R: log, N: MaxLogBytes}
	reader := bufio.NewReaderSize(limited, maxLineBytes)
	for found.Cause != config.Workload {
		line, err := reader.ReadSlice('\n')
		found.weigh(line, signatures)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return Diagnosis{Cause: config.UnknownCause}, err
		}
	}
	if limited.N == 0 && found.Cause == config.Infrastructure {
		found.Cause = config.UnknownCause
	}
	return found, nil
}

func (d *Diagnosis) weigh(line []byte, signatures []signature) {
	lower := bytes.ToLower(line)
	for _, s := range signatures {
		if slices.Index(causesByWeight, s.cause) <= slices.Index(causesByWeight, d.Cause) || !bytes.Contains(lower, s.word) {
			continue
		}
		if bytes.Contains(line, echoedScript) || bytes.Contains(line, []byte("##[group]Run ")) {
			return
		}
		text := bytes.TrimSpace(colourCode.ReplaceAll(timestamp.ReplaceAll(line, nil), nil))
		if at := s.pattern.FindIndex(text); at != nil && (s.word == nil || !harmless.Match(text)) {
			d.Cause, d.Line = s.cause, excerpt(text, at[0], at[1])
		}
	}
}

// excerpt shortens a long line to the part around a match.
func excerpt(line []byte, start, end int) string {
	from := max(min(start, end-quotedBytes*2/3), 0)
	if len(line) <= quotedBytes {
		from = 0
	}
	return strings.ToValidUTF8(string(line[from:min(from+quotedBytes, len(line))]), "")
}
