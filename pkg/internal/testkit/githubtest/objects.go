package githubtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (r router) objectRoutes() {
	r.handleUnlocked("POST ~/git/blobs", "contents:write", withBody(createBlob))
	r.handleUnlocked("POST ~/git/trees", "contents:write", withBody(createTree))
	r.handleUnlocked("POST ~/git/commits", "contents:write", withBody(createCommit))
	r.handleUnlocked("GET ~/git/commits/{sha}", "contents:read", func(req *request) answer {
		if !req.repo.has("commit", req.PathValue("sha")) {
			return notFound()
		}
		return ok(req.repo.commitJSON(req.PathValue("sha")))
	})
}

// word runs a git command that prints one word, such as an object's id.
func (r *Repo) word(input string, args ...string) (string, error) {
	out, err := r.exec(input, args...)
	return strings.TrimSpace(out), err
}

// has reports whether a full SHA names an object of a kind.
func (r *Repo) has(kind, sha string) bool {
	if !shaForm.MatchString(sha) {
		return false
	}
	found, _ := r.ask("cat-file", "-t", sha) // the error says that there is none
	return strings.TrimSpace(found) == kind
}

// createBlob takes only base64, which is how JSON decodes a []byte.
func createBlob(req *request, in struct {
	Content  []byte
	Encoding string
},
) answer {
	if in.Content == nil || in.Encoding != "base64" {
		return invalid("content is not valid Base64")
	}
	return created(shaJSON(standin.Must(req.repo.word(string(in.Content), "hash-object", "-w", "--stdin"))))
}

// createTree edits a tree with git fast-import. An entry without a SHA deletes its file.
func createTree(req *request, in struct {
	Base string `json:"base_tree"`
	Tree []struct{ Path, Mode, SHA string }
},
) answer {
	repo := req.repo
	if !repo.has("tree", in.Base) || len(in.Tree) == 0 {
		return invalid("Invalid tree info")
	}
	stream := fmt.Sprintf("commit refs/made/tree\nmark :1\ncommitter Example <example@example.com> 0 +0000\ndata 0\nM 040000 %s \"\"\n", in.Base)
	for _, edit := range in.Tree {
		switch {
		case !slices.Contains([]string{"100644", "100755", "120000"}, edit.Mode):
			return invalid("Must supply a valid tree.mode")
		case edit.SHA == "" && repo.Mode(in.Base, edit.Path) != "":
			stream += fmt.Sprintf("D %s\n", edit.Path)
		case repo.has("blob", edit.SHA):
			stream += fmt.Sprintf("M %s %s %s\n", edit.Mode, edit.SHA, edit.Path)
		default:
			return invalid("GitRPC::BadObjectState")
		}
	}
	return created(shaJSON(repo.readCommit(repo.importCommit(stream)).tree))
}

func createCommit(req *request, in struct {
	Message, Tree string
	Parents       []string
},
) answer {
	switch {
	case in.Message == "":
		return invalid(`Invalid request: "message" wasn't supplied.`)
	case !req.repo.has("tree", in.Tree):
		return invalid("Tree SHA does not exist")
	case slices.ContainsFunc(in.Parents, func(sha string) bool { return !req.repo.has("commit", sha) }):
		return invalid("Parent SHA does not exist or is not a commit object")
	}
	return created(req.repo.commitJSON(req.repo.writeCommit(standin.Locked(req.hub, req.hub.nextID), in.Message, in.Tree, in.Parents...)))
}

// writeCommit makes a commit by the App. serial sets its time, so that the same request twice gives two commits, as on GitHub.
func (r *Repo) writeCommit(serial int64, message, tree string, parents ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "tree %s\n", tree)
	for _, parent := range parents {
		fmt.Fprintf(&text, "parent %s\n", parent)
	}
	fmt.Fprintf(&text, "author %s <bot@example.com> %d +0000\ncommitter GitHub <noreply@example.com> %[2]d +0000\n\n%s", BotLogin, firstCommitTime+serial, message)
	return standin.Must(r.word(text.String(), "hash-object", "-w", "-t", "commit", "--stdin"))
}

// commit is what a commit holds.
type commit struct {
	tree, message string
	parents       []string
}

func (r *Repo) readCommit(sha string) commit {
	fields := strings.SplitN(standin.Must(r.ask("log", "-1", "--format=%T%n%P%n%B", sha)), "\n", 3)
	return commit{tree: fields[0], parents: strings.Fields(fields[1]), message: strings.TrimSpace(fields[2])}
}

func shaJSON(sha string) object { return object{"sha": sha} }

func (r *Repo) commitJSON(sha string) object {
	c := r.readCommit(sha)
	return object{"sha": sha, "tree": shaJSON(c.tree), "parents": group.Map(c.parents, shaJSON)}
}

// Parents returns a commit's parents, in order.
func (r *Repo) Parents(sha string) []string { return r.readCommit(sha).parents }

// Message returns a commit's whole message.
func (r *Repo) Message(sha string) string { return r.readCommit(sha).message }

// Mode returns a file's mode at a commit, such as "100755", or "" if there is none.
func (r *Repo) Mode(sha, path string) string {
	mode, _, _ := strings.Cut(standin.Must(r.ask("ls-tree", sha, "--", path)), " ")
	return mode
}
