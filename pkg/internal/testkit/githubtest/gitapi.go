package githubtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (r router) gitRoutes() {
	r.handle("GET ~", "metadata:read", func(req *request) answer { return ok(req.repo.json()) })
	r.handle("GET ~/labels", "metadata:read", func(req *request) answer { return ok(page(req, req.repo.labels, label)) })
	r.handle("GET ~/collaborators/{user}/permission", "metadata:read", func(req *request) answer {
		role := cmp.Or(req.repo.roles[req.PathValue("user")], "read")
		return ok(object{"role_name": role, "permission": cmp.Or(map[string]string{"triage": "read", "maintain": "write"}[role], role)})
	})
	r.handleUnlocked("GET ~/git/trees/{sha}", "contents:read", getTree)
	r.handleUnlocked("GET ~/git/blobs/{sha}", "contents:read", getBlob)
	r.handleUnlocked("GET ~/codeowners/errors", "contents:read", listOwnersErrors)
	r.handleUnlocked("GET ~/compare/{range}", "contents:read", compare)
}

var shaForm = regexp.MustCompile(`^[0-9a-f]{40}$`)

func getTree(req *request) answer {
	args := []string{"ls-tree", "-z", "--long", "-t"}
	recursive := req.URL.Query().Has("recursive") // whatever its value
	if recursive {
		args = append(args, "-r")
	}
	listing, err := req.repo.ask(append(args, req.PathValue("sha"))...)
	if err != nil {
		return notFound()
	}
	entries := []object{}
	for record := range strings.SplitSeq(listing, "\x00") {
		if about, path, isEntry := strings.Cut(record, "\t"); isEntry {
			fields := strings.Fields(about)
			size, _ := strconv.Atoi(fields[3]) // a folder has "-"
			entries = append(entries, object{"path": path, "mode": fields[0], "type": fields[1], "sha": fields[2], "size": size})
		}
	}
	limit := req.hub.currentOptions().TreeLimit
	truncated := recursive && len(entries) > limit
	if truncated {
		entries = entries[:limit]
	}
	return ok(object{"sha": req.PathValue("sha"), "tree": entries, "truncated": truncated})
}

// getBlob serves only the raw form.
func getBlob(req *request) answer {
	content, err := req.repo.git.ReadBlob(req.Context(), req.PathValue("sha"))
	if err != nil || !strings.Contains(req.Header.Get("Accept"), "raw") {
		return notFound()
	}
	return ok(content)
}

func compare(req *request) answer {
	base, head, _ := strings.Cut(req.PathValue("range"), "...")
	if !shaForm.MatchString(base) || !shaForm.MatchString(head) {
		return notFound()
	}
	mergeBase, err := req.repo.ask("merge-base", base, head)
	if err != nil {
		return refuse(404, "No common ancestor between %s and %s.", base, head)
	}
	commits := []object{}
	for record := range strings.SplitSeq(standin.Must(req.repo.ask("log", "-z", "--reverse", "--format=%H %P%n%B", base+".."+head)), "\x00") {
		if line, message, isCommit := strings.Cut(record, "\n"); isCommit {
			shas := strings.Fields(line)
			commits = append(commits, object{"sha": shas[0], "parents": group.Map(shas[1:], shaJSON), "commit": object{"message": strings.TrimSpace(message)}})
		}
	}
	files := req.repo.changedFiles(base, head)
	result := object{
		"merge_base_commit": object{"sha": strings.TrimSpace(mergeBase)}, "total_commits": len(commits),
		"commits": commits[max(len(commits)-250, 0):], "files": files[:min(len(files), 300)],
	}
	if req.query("per_page") != "" {
		result["commits"] = page(req, commits, group.Self)
	}
	return ok(result)
}

// GitHub gives no patch for a large diff.
const maxPatchLines = 3000

// changedFiles lists what head changes since its merge base with base.
func (r *Repo) changedFiles(base, head string) []object {
	between := base + "..." + head
	names := strings.Split(standin.Must(r.ask("diff", "-z", "--name-status", "--find-renames", between)), "\x00")
	diffs := strings.Split("\n"+standin.Must(r.ask("diff", "--find-renames", between)), "\ndiff --git ")[1:]
	files := []object{}
	for i := 0; len(names) > 1; i++ {
		if names[0][0] == 'R' {
			names = names[1:] // skips the old name
		}
		file := object{"filename": names[1]}
		names = names[2:]
		if _, hunks, isText := strings.Cut(diffs[i], "\n@@"); isText && strings.Count(hunks, "\n") <= maxPatchLines {
			file["patch"] = "@@" + strings.TrimSuffix(hunks, "\n")
		}
		files = append(files, file)
	}
	return files
}

// isInDiff reports whether a line of the head lies within a hunk.
func (r *Repo) isInDiff(base, head, path string, line int) bool {
	files := r.changedFiles(base, head)
	at := slices.IndexFunc(files, func(file object) bool { return file["filename"] == path })
	if at < 0 {
		return false
	}
	for text := range strings.Lines(fmt.Sprint(files[at]["patch"])) {
		start, count := 0, 1
		if strings.HasPrefix(text, "@@") {
			_, _ = fmt.Sscanf(strings.Fields(text)[2], "+%d,%d", &start, &count) // a count of 1 is left out
		}
		if start <= line && line < start+count {
			return true
		}
	}
	return false
}
