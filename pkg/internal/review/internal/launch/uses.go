package launch

import (
	"regexp"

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

// Settings returns the fields that a script can be asked about.
func Settings() []Setting { return settings }

var settings = []Setting{
	newSetting("ep", "EP_SIZE", `--?ep([-_]size)?\b|--[\w-]*expert[-_]parallel|moe_expert_parallel_size|enable[-_]expert[-_]parallel:|--moe[-_]a2a[-_]backend|--enable-(deep)?ep-moe`),
	newSetting("dp-attn", "DP_ATTENTION", `--?dp([-_]size)?\b|--data[-_]parallel|--enable[-_]dp[-_]attention|(--)?enable[-_]attention[-_]dp|data[-_]parallel[-_]size:`),
	newSetting("spec-decoding", "SPEC_DECODING", `--[\w-]*speculative|speculative[-_]config|-sc\b|--spec[-_]|--mtp\b|--method[ =]|--draft[-_]model`),
}

var comment = lazy.Regexp(`(?m)^[ \t]*#.*|[ \t]#[^"'\n]*$`)

// Uses returns the fields whose variable the script reads, or that it has a
// flag for. Here-documents count, as engines also take their options from files.
func (s *Script) Uses() []string {
	code := comment().ReplaceAll(s.source, nil)
	var fields []string
	for _, setting := range settings {
		if setting.use().Match(code) {
			fields = append(fields, setting.Field)
		}
	}
	return fields
}

var serverCommand = lazy.Regexp(`[ -]serve\b|launch_server|\.entrypoints\.|run_benchmark_serving|wait_for_server`)

// Serves reports whether the script starts or measures a server.
func (s *Script) Serves() bool { return serverCommand().Match(s.source) }
