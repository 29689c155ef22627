package githubtest

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"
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
	r.handleUnlocked("GET ~/compare/{range}", "contents:read", compare)
}

var shaForm = regexp.MustCompile(`^[0-9a-f]{40}$`)

func getTree(req *request) answer {
	args := []string{"ls-tree", "-z", "--long", "-t"}
	recursive := req.URL.Query().Has("recursive") // whatever its value
	if recursive {
		args = append(args, "-r")
	}
	if !shaForm.MatchString(req.PathValue("sha")) {
		return notFound()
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
	limit := locked(req.hub, func() int { return req.hub.options.TreeLimit })
	truncated := recursive && len(entries) > limit
	if truncated {
		entries = entries[:limit]
	}
	return ok(object{"sha": req.PathValue("sha"), "tree": entries, "truncated": truncated})
}

func getBlob(req *request) answer {
	if !shaForm.MatchString(req.PathValue("sha")) {
		return notFound()
	}
	content, err := req.repo.git.ReadBlob(req.Context(), req.PathValue("sha"))
	switch {
	case err != nil:
		return notFound()
	case strings.Contains(req.Header.Get("Accept"), "raw"):
		return ok(content)
	}
	return ok(object{"sha": req.PathValue("sha"), "size": len(content), "encoding": "base64", "content": base64.StdEncoding.EncodeToString(content)})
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
	for record := range strings.SplitSeq(must(req.repo.ask("log", "-z", "--reverse", "--format=%H %P%n%B", base+".."+head)), "\x00") {
		if line, message, isCommit := strings.Cut(record, "\n"); isCommit {
			shas := strings.Fields(line)
			commits = append(commits, object{"sha": shas[0], "parents": shaObjects(shas[1:]), "commit": object{"message": strings.TrimSpace(message)}})
		}
	}
	files := req.repo.changedFiles(base, head)
	result := object{
		"merge_base_commit": object{"sha": strings.TrimSpace(mergeBase)}, "total_commits": len(commits),
		"commits": commits[max(len(commits)-250, 0):], "files": files[:min(len(files), 300)],
	}
	if req.query("per_page") != "" {
		result["commits"] = page(req, commits, asIs)
	}
	return ok(result)
}

// GitHub gives no patch for a large diff.
const maxPatchLines = 3000

// changedFiles lists what head changes since its merge base with base.
func (r *Repo) changedFiles(base, head string) []object {
	between := base + "..." + head
	names := strings.Split(must(r.ask("diff", "-z", "--name-status", "--find-renames", between)), "\x00")
	diffs := strings.Split("\n"+must(r.ask("diff", "--find-renames", between)), "\ndiff --git ")[1:]
	files := []object{}
	for i := 0; len(names) > 1; i++ {
		status := map[byte]string{'A': "added", 'D': "removed", 'R': "renamed"}[names[0][0]]
		file := object{"status": cmp.Or(status, "modified")}
		if status == "renamed" {
			file["previous_filename"], names = names[1], names[1:]
		}
		file["filename"], names = names[1], names[2:]
		if _, hunks, isText := strings.Cut(diffs[i], "\n@@"); isText && strings.Count(hunks, "\n") <= maxPatchLines {
			file["patch"] = "@@" + strings.TrimSuffix(hunks, "\n")
		}
		files = append(files, file)
	}
	return files
}

// commentable reports whether a line of the head lies within a hunk.
func (r *Repo) commentable(base, head, path string, line int) bool {
	for _, file := range r.changedFiles(base, head) {
		if file["filename"] != path {
			continue
		}
		patch, _ := file["patch"].(string)
		at := 0
		for text := range strings.Lines(patch) {
			switch {
			case strings.HasPrefix(text, "@@"):
				_, after, _ := strings.Cut(text, " +")
				at, _ = strconv.Atoi(strings.FieldsFunc(after, func(c rune) bool { return c == ',' || c == ' ' })[0])
			case text[0] == '+' || text[0] == ' ':
				if at == line {
					return true
				}
				at++
			}
		}
	}
	return false
}
