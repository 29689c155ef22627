package scenario

import (
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestALineThatGitHubFaultsLetsNobodyPass(t *testing.T) {
	t.Parallel()
	for line, says := range map[string]string{
		"/tool.py @gone":       "names an owner that GitHub does not accept",
		"/tool.py @a, @b":      "is not valid",
		"/tool.py @other/core": "is not in the organization `example`",
	} {
		t.Run(line, func(t *testing.T) {
			pr := newWorld(t, files{example.Owners: "* @code-owner\n" + line + "\n"}).open(files{"tool.py": "print()\n"})
			pr.sign(pull.Conversation, owner, checklist())
			pr.shows(signOffCheck, "action_required", says)
		})
	}
}

func TestTheCoreTeamsPathsNeedNoSignOff(t *testing.T) {
	w := newWorld(t, files{
		example.Owners: "* @example/maintainers\n/tool.py @code-owner\n",
		config.Path:    example.Files()[config.Path] + "sign-off:\n  core-team: \"@example/maintainers\"\n",
	})
	pr := w.swept(bump())
	pr.shows(signOffCheck, "success", "No sign-off is needed", "besides the core team")
	pr.says("needs no sign-off")
	pr.push(files{"tool.py": "print()\n"})
	pr.shows(signOffCheck, "queued", "Waiting for a code owner")
}

func TestTheNeedOfASignOffFollowsCodeOwners(t *testing.T) {
	const core = "* @example/maintainers\n"
	w := newWorld(t, files{example.Owners: core, config.Path: example.Files()[config.Path] + "sign-off:\n  core-team: \"@example/maintainers\"\n"})
	pr := w.open(files{"tool.py": "print()\n"})
	pr.shows(signOffCheck, "success", "No sign-off is needed")
	w.do(func() { w.Repo.Push(main, "Own it", files{example.Owners: core + "/tool.py @code-owner\n"}) })
	pr.shows(signOffCheck, "queued")
	w.do(func() { w.Repo.Push(main, "Give it back", files{example.Owners: core}) })
	pr.shows(signOffCheck, "success", "No sign-off is needed")
}
