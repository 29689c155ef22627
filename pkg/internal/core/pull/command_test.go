package pull_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

func TestParseCommands(t *testing.T) {
	for body, want := range map[string]string{
		"/sweep rerun":                         "[{rerun  }]",
		"\ufeff /Sweep\u00a0Rerun  ALL \r\n":   "[{rerun all  }]",
		"Stuck.\r\n/sweep cancel\r\n/sweep":    "[{cancel  } {help  }]",
		"/sweep waive `max-jobs` 发布需要, really": "[{waive max-jobs 发布需要, really}]",
		"/sweep rerun it please":               "[{unknown  /sweep rerun it please}]",
		"/sweep rerun `Heron-fp8`":             "[{rerun  Heron-fp8}]",
		"> Try\n\n/sweep recheck":              "[{recheck  }]",
		"- it died\n/sweep rerun\n\n<img src=x>\n/sweep help\n\n/sweep cancel\n---": "[{rerun  } {help  } {cancel  }]",
		"> Try\n***\n/sweep help":                         "[{help  }]",
		strings.Repeat("- ", 30_000) + "x\n\n/sweep help": "[{help  }]",
		"- /sweep cancel":                                 "[]",
		"> /sweep cancel":                                 "[]",
		"> Try\n/sweep cancel":                            "[]",
		"~~~\n/sweep cancel\n~~~":                         "[]",
		"````\n```\n/sweep cancel\n````":                  "[]",
		"    /sweep cancel":                               "[]",
		"<!--\n/sweep cancel\n-->":                        "[]",
		"`/sweep cancel`, or say /sweep cancel":           "[]",
		"/sweeper cancel\n/reuse-sweep-run 1234":          "[]",
	} {
		if got := fmt.Sprint(pull.ParseCommands(body)); got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func TestParseReuse(t *testing.T) {
	for body, want := range map[string]string{
		"/reuse-sweep-run": "0 true", "Done.\r\n/reuse-sweep-run 12\r\n": "12 true", "/use 34": "34 true",
		"/use": "0 false", "/use this": "0 false", "> /use 34": "0 false", "Try `/use 34`": "0 false",
		"```\n/use 34\n```": "34 true", "    /use 34": "34 true", "/use 1\n<!--\n/use 34\n-->": "34 true",
	} {
		if got := fmt.Sprint(pull.ParseReuse(body, config.Default().Sweep.ReuseCommands)); got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add("Thanks!\r\n\r\n/sweep waive image-origin it is new\n- a\n\n<details>\n/use 12\n</details>\n```\n/sweep cancel\n```")
	f.Fuzz(func(t *testing.T, body string) {
		if commands := pull.ParseCommands(body); len(commands) > strings.Count(strings.ToLower(body), "/sweep") {
			t.Errorf("%q gives %v", body, commands)
		}
		quoted := "> " + strings.ReplaceAll(body, "\n", "\n> ")
		if _, reuses := pull.ParseReuse(quoted, config.Default().Sweep.ReuseCommands); reuses || len(pull.ParseCommands(quoted)) > 0 {
			t.Errorf("the quotation %q gives a command", quoted)
		}
	})
}
