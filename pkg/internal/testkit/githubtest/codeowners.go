package githubtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
)

func listOwnersErrors(req *request) answer {
	for _, path := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		if text, err := req.repo.git.ReadBlob(req.Context(), req.query("ref")+":"+path); err == nil {
			return standin.Locked(req.hub, func() answer { return ok(object{"errors": req.repo.ownersErrors(path, string(text))}) })
		}
	}
	return notFound()
}

func (r *Repo) ownersErrors(path, text string) []object {
	found := []object{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		rule, _, _ := strings.Cut(line, "#")
		for place, word := range strings.Fields(rule) {
			if kind := r.ownersError(word, place == 0); kind != "" {
				found = append(found, object{"line": i + 1, "column": strings.Index(line, word) + 1, "kind": kind, "source": line, "path": path})
			}
		}
	}
	return found
}

var ownerForm = regexp.MustCompile(`^(@[\w-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+)$`)

// ownersError returns the kind of fault that one word of a line has, or "".
func (r *Repo) ownersError(word string, isPattern bool) string {
	name, isAccount := strings.CutPrefix(word, "@")
	organization, _, isTeam := strings.Cut(name, "/")
	_, visible := r.hub.teams[name]
	switch {
	case isPattern && (strings.HasPrefix(word, "!") || strings.ContainsAny(word, "[]") || strings.Contains(word, "***")):
		return "Invalid pattern"
	case isPattern:
		return ""
	case !ownerForm.MatchString(word):
		return "Invalid owner"
	case isTeam && (!visible || !strings.EqualFold(organization, r.Owner)),
		isAccount && !isTeam && !slices.Contains([]string{"write", "maintain", "admin"}, r.roles[name]):
		return "Unknown owner"
	}
	return ""
}
