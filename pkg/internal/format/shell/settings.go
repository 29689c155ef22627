package shell

import (
	"regexp"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Setting is a field of a row that only the launch script can act on.
type Setting struct {
	Field, Variable string
	use             func() *regexp.Regexp
}

func newSetting(field, variable, flags string) Setting {
	// Arithmetic and inline Python read a variable without a `$`.
	read := `\$\{?` + variable + `\b|(\(\(|environ|getenv).*\b` + variable + `\b|\[\[ ` + variable + ` -`
	return Setting{field, variable, lazy.Regexp(read + `|(^|[^\w-])(` + flags + `)`)}
}

// Settings lists the fields that a script must act on.
var Settings = []Setting{
	newSetting("ep", "EP_SIZE",
		`--?ep([-_]size)?\b|--[\w-]*expert[-_]parallel|moe_expert_parallel_size|enable[-_]expert[-_]parallel:|--moe[-_]a2a[-_]backend|--enable-(deep)?ep-moe`),
	newSetting("dp-attn", "DP_ATTENTION",
		`--?dp([-_]size)?\b|--data[-_]parallel|--enable[-_]dp[-_]attention|(--)?enable[-_]attention[-_]dp|data[-_]parallel[-_]size:`),
	newSetting("spec-decoding", "SPEC_DECODING", `--[\w-]*speculative|speculative[-_]config|-sc\b|--spec[-_]|--mtp\b|--method[ =]|--draft[-_]model`),
}

var comment = lazy.Regexp(`(?m)^[ \t]*#.*|[ \t]#[^"'\n]*$`)

// Unused returns the settings for which the script neither reads the variable nor has a flag.
// It searches here-documents too, as an engine may read its options from a file.
func (s *Script) Unused(settings []Setting) []Setting {
	code := comment().ReplaceAll(s.source, nil)
	return group.Filter(settings, func(setting Setting) bool { return !setting.use().Match(code) })
}

var serverCommand = lazy.Regexp(`[ -]serve\b|launch_server|\.entrypoints\.|run_benchmark_serving|wait_for_server`)

// UsesServer reports whether the script starts or benchmarks a server.
func (s *Script) UsesServer() bool { return serverCommand().Match(s.source) }
