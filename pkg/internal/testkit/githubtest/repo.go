package githubtest

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/standin"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// DefaultBranch is every repository's.
const DefaultBranch = "main"

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// Executable sets a file's mode, when it stands before the content.
const Executable = "\x00executable"

// Submodule before a commit's id makes the path a submodule.
const Submodule = "\x00submodule"

const firstCommitTime = 1_700_000_000

// Files maps paths to contents.
type Files map[string]string

// Repo is a repository. Its forks share its objects, as on GitHub. Its methods
// panic if git fails, which only a mistake in the caller makes it do.
type Repo struct {
	ID          int64
	Owner, Name string

	hub     *Hub
	dir     string
	git     *repo.Git
	answers *memo.Cache[string]
	writing sync.Mutex

	branches map[string]string
	roles    map[string]string
	labels   []string
	pulls    []*Pull
	checks   []*Check
	runs     []*Run

	rules       Rules
	otherChecks []*Check
	statuses    []*Check
	triedMerges map[string]bool

	pastChecks standin.History[Check]
	formerTips map[string]standin.History[string] // each with the time at which it was left
}

// NewRepo creates an empty repository that the App is installed on.
func (h *Hub) NewRepo(owner, name string) (*Repo, error) {
	r := &Repo{
		Owner: owner, Name: name, hub: h, dir: filepath.Join(h.dir, owner, name),
		answers: memo.New[string](64 << 20), branches: map[string]string{}, roles: map[string]string{},
	}
	r.triedMerges, r.formerTips = map[string]bool{}, map[string]standin.History[string]{}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := r.exec("", "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	var err error
	if r.git, err = repo.Open(r.dir); err == nil {
		h.Act(func() { r.ID, h.repos = h.nextID(), append(h.repos, r) })
	}
	return r, err
}

// Dir is the bare git repository behind it.
func (r *Repo) Dir() string { return r.dir }

// FullName is OWNER/NAME.
func (r *Repo) FullName() string { return r.Owner + "/" + r.Name }

// WebURL is the repository's address for people. Nothing is served there.
func (r *Repo) WebURL() string { return "https://github.example/" + r.FullName() }

func (r *Repo) json() object {
	return object{
		"id": r.ID, "name": r.Name, "full_name": r.FullName(), "owner": user(r.Owner), "default_branch": DefaultBranch, "html_url": r.WebURL(),
		"custom_properties": object{"teams": []string{"a", "b"}}, // a list here breaks go-github's own types
	}
}

// copyOf shows the repository, or someone's fork of it.
func (r *Repo) copyOf(owner string) object {
	shown := r.json()
	if owner != r.Owner {
		shown["id"], shown["owner"], shown["full_name"] = r.ID+1_000_000+int64(crc32.ChecksumIEEE([]byte(owner))), user(owner), owner+"/"+r.Name
		shown["html_url"] = strings.Replace(fmt.Sprint(shown["html_url"]), r.FullName(), owner+"/"+r.Name, 1)
	}
	return shown
}

func (r *Repo) exec(input string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "git", append([]string{"--git-dir", r.dir}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	// These spare each commit a wait for the disk, and a second process that unpacks it.
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=core.fsync", "GIT_CONFIG_VALUE_0=none",
		"GIT_CONFIG_KEY_1=fastimport.unpackLimit", "GIT_CONFIG_VALUE_1=0")
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, complaint.Bytes())
	}
	return string(out), nil
}

// ask runs a git command about objects, whose answer never changes.
func (r *Repo) ask(args ...string) (string, error) {
	return r.answers.Load(context.Background(), strings.Join(args, " "), func() (string, int, error) {
		out, err := r.exec("", args...)
		return out, len(out), err
	})
}

// Borrow makes the commits of a local repository readable here, without copying them.
func (r *Repo) Borrow(dir string) error {
	out, err := exec.CommandContext(context.Background(), "git", "-C", dir, "rev-parse", "--path-format=absolute", "--git-common-dir").Output()
	if err != nil {
		return fmt.Errorf("%s is not a git repository: %w", dir, err)
	}
	common := strings.TrimSpace(string(out))
	if shallow, err := os.ReadFile(filepath.Join(common, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(r.dir, "shallow"), shallow, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.dir, "objects", "info", "alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o600)
}

// Commit makes a commit that no branch points at yet: the first parent's files,
// with the given ones laid over them.
func (r *Repo) Commit(message string, files Files, parents ...string) string {
	var stream strings.Builder
	serial := standin.Locked(r.hub, r.hub.nextID)
	fmt.Fprintf(&stream, "commit refs/made/last\nmark :1\ncommitter Example <example@example.com> %d +0000\ndata %d\n%s\n",
		firstCommitTime+serial, len(message), message)
	for i, parent := range slices.DeleteFunc(parents, func(sha string) bool { return sha == "" }) {
		fmt.Fprintf(&stream, "%s %s\n", []string{"from", "merge"}[min(i, 1)], parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if files[path] == Deleted {
			fmt.Fprintf(&stream, "D %s\n", path)
		} else if commit, isSubmodule := strings.CutPrefix(files[path], Submodule); isSubmodule {
			fmt.Fprintf(&stream, "M 160000 %s %s\n", commit, path)
		} else if content, isExecutable := strings.CutPrefix(files[path], Executable); isExecutable {
			fmt.Fprintf(&stream, "M 100755 inline %s\ndata %d\n%s\n", path, len(content), content)
		} else {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(files[path]), files[path])
		}
	}
	return r.importCommit(stream.String())
}

// importCommit runs git fast-import, and returns the commit with the mark :1.
func (r *Repo) importCommit(stream string) string {
	r.writing.Lock()
	defer r.writing.Unlock()
	return standin.Must(r.word(stream+"\nget-mark :1\n", "fast-import", "--quiet", "--force"))
}

// Tip returns the commit that a branch points at, or "".
func (r *Repo) Tip(branch string) string {
	return standin.Locked(r.hub, func() string { return r.tip(branch) })
}

// SetBranch points a branch at a commit, with no event.
func (r *Repo) SetBranch(branch, sha string) { r.hub.Act(func() { r.branches[branch] = sha }) }

// Push adds a commit to a branch.
func (r *Repo) Push(branch, message string, files Files) string {
	sha := r.Commit(message, files, r.Tip(branch))
	r.hub.Act(func() { r.pushByHand(branch, sha, false) })
	return sha
}

// Reset moves a branch to any commit, as a forced push does.
func (r *Repo) Reset(branch, sha string) { r.hub.Act(func() { r.pushByHand(branch, sha, true) }) }

func (r *Repo) pushByHand(branch, sha string, forced bool) {
	r.setTip(branch, sha)
	r.emit("push", "", r.Owner, object{"ref": "refs/heads/" + branch, "after": sha, "forced": forced})
}

// File returns a file's content at a commit, or "" if there is none.
func (r *Repo) File(sha, path string) string {
	content, _ := r.ask("cat-file", "blob", sha+":"+path) // the error says that there is none
	return content
}

// SetRole gives a user a role: read, triage, write, maintain or admin.
func (r *Repo) SetRole(login, role string) { r.hub.Act(func() { r.roles[login] = role }) }

// DefineLabels adds to the labels that the repository offers.
func (r *Repo) DefineLabels(names ...string) {
	r.hub.Act(func() { r.labels = append(r.labels, names...) })
}
