package githubtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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

func (r *Repo) writeBlob(content string) string {
	return must(r.word(content, "hash-object", "-w", "--stdin"))
}

func createBlob(req *request, in struct {
	Content  *string
	Encoding string
},
) answer {
	if in.Content == nil {
		return invalid(`Invalid request: "content" wasn't supplied.`)
	}
	content := *in.Content
	switch cmp.Or(in.Encoding, "utf-8") {
	case "utf-8":
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(content)
		if err != nil {
			return invalid("content is not valid Base64")
		}
		content = string(decoded)
	default:
		return invalid("encoding must be utf-8 or base64")
	}
	return created(object{"sha": req.repo.writeBlob(content)})
}

// treeEdit is an entry of a tree as it is sent.
type treeEdit struct {
	Path, Mode, Type string
	SHA              json.RawMessage // null deletes, which is not the same as none
	Content          *string
}

var modeKinds = map[string]string{"100644": "blob", "100755": "blob", "120000": "blob", "040000": "tree", "160000": "commit"}

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func createTree(req *request, in struct {
	Base string `json:"base_tree"`
	Tree []treeEdit
},
) answer {
	if in.Base != "" && !req.repo.has("tree", in.Base) && !req.repo.has("commit", in.Base) {
		return invalid("base_tree is not a valid tree oid")
	}
	if len(in.Tree) == 0 {
		return invalid("Invalid tree info")
	}
	for _, edit := range in.Tree {
		switch kind := modeKinds[edit.Mode]; {
		case kind == "" || kind != cmp.Or(edit.Type, kind):
			return invalid("Must supply a valid tree.mode")
		case (edit.SHA == nil) == (edit.Content == nil):
			return invalid("Must supply either tree.sha or tree.content")
		case slices.ContainsFunc(strings.Split(edit.Path, "/"), func(name string) bool { return slices.Contains([]string{"", ".", "..", ".git"}, name) }):
			return invalid("tree.path contains a malformed path component")
		}
	}
	sha, err := req.repo.editTree(cmp.Or(in.Base, emptyTree), in.Tree)
	if err != nil {
		return invalid("%v", err)
	}
	return created(object{"sha": sha})
}

// editTree writes the tree that edits make of base. A folder goes with its last file.
func (r *Repo) editTree(base string, edits []treeEdit) (string, error) {
	entries := map[string]string{} // a name to "MODE KIND SHA"
	for record := range strings.SplitSeq(must(r.ask("ls-tree", "-z", base)), "\x00") {
		if about, name, isEntry := strings.Cut(record, "\t"); isEntry {
			entries[name] = about
		}
	}
	below := map[string][]treeEdit{}
	for _, edit := range edits {
		name, rest, isDeeper := strings.Cut(edit.Path, "/")
		var sha string
		switch kind := modeKinds[edit.Mode]; {
		case isDeeper:
			edit.Path = rest
			below[name] = append(below[name], edit)
		case edit.Content != nil:
			entries[name] = edit.Mode + " blob " + r.writeBlob(*edit.Content)
		case string(edit.SHA) == "null" && entries[name] == "":
			return "", errors.New("GitRPC::BadObjectState")
		case string(edit.SHA) == "null":
			delete(entries, name)
		case json.Unmarshal(edit.SHA, &sha) != nil || !shaForm.MatchString(sha) || kind != "commit" && !r.has(kind, sha):
			return "", fmt.Errorf("tree.sha %s is not a valid %s", edit.SHA, kind)
		default:
			entries[name] = edit.Mode + " " + kind + " " + sha
		}
	}
	const folder = "040000 tree "
	for name, inner := range below {
		old, isFolder := strings.CutPrefix(entries[name], folder)
		if !isFolder {
			old = emptyTree
		}
		sha, err := r.editTree(old, inner)
		if err != nil {
			return "", err
		}
		entries[name] = folder + sha
		if sha == emptyTree {
			delete(entries, name)
		}
	}
	var listing strings.Builder
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		listing.WriteString(entries[name] + "\t" + name + "\x00")
	}
	return r.word(listing.String(), "mktree", "-z")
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
	return created(req.repo.commitJSON(req.repo.writeCommit(locked(req.hub, req.hub.nextID), in.Message, in.Tree, in.Parents...)))
}

// writeCommit makes a commit of the App's. The serial is its time, so that the
// same request twice gives two commits, as on GitHub.
func (r *Repo) writeCommit(serial int64, message, tree string, parents ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "tree %s\n", tree)
	for _, parent := range parents {
		fmt.Fprintf(&text, "parent %s\n", parent)
	}
	fmt.Fprintf(&text, "author %s <bot@example.com> %d +0000\ncommitter GitHub <noreply@example.com> %[2]d +0000\n\n%s", BotLogin, firstCommitTime+serial, message)
	return must(r.word(text.String(), "hash-object", "-w", "-t", "commit", "--stdin"))
}

// commit is what a commit holds.
type commit struct {
	tree, author, message string
	parents               []string
}

func (r *Repo) readCommit(sha string) commit {
	fields := strings.SplitN(must(r.ask("log", "-1", "--format=%T%n%P%n%an%n%B", sha)), "\n", 4)
	return commit{tree: fields[0], parents: strings.Fields(fields[1]), author: fields[2], message: strings.TrimSpace(fields[3])}
}

func shaObjects(shas []string) []object {
	objects := []object{}
	for _, sha := range shas {
		objects = append(objects, object{"sha": sha})
	}
	return objects
}

func (r *Repo) commitJSON(sha string) object {
	c := r.readCommit(sha)
	return object{"sha": sha, "tree": object{"sha": c.tree}, "parents": shaObjects(c.parents), "message": c.message, "author": object{"name": c.author}}
}

// Parents returns a commit's parents, in order.
func (r *Repo) Parents(sha string) []string { return r.readCommit(sha).parents }

// Message returns a commit's whole message.
func (r *Repo) Message(sha string) string { return r.readCommit(sha).message }

// Mode returns a file's mode at a commit, such as "100755", or "" if there is none.
func (r *Repo) Mode(sha, path string) string {
	mode, _, _ := strings.Cut(must(r.ask("ls-tree", sha, "--", path)), " ")
	return mode
}
