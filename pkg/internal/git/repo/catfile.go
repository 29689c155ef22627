package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// errNoObject is git's answer to a name that stands for no object.
var errNoObject = errors.New("no such object")

// catFile is one `git cat-file --batch`, which saves starting a process for each object.
type catFile struct {
	dir string
	mu  sync.Mutex
	// alternate is a further folder of objects, or "".
	alternate string
	// known holds what has been read, by id: commits share most trees, and several rules read the same large files.
	known map[string]object

	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// object is a blob, a tree or a commit. err is set if it could not be read.
type object struct {
	id, kind string
	data     []byte
	err      error
}

// read returns the object for each name. A name must not contain a newline.
func (c *catFile) read(ctx context.Context, names ...string) ([]object, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cmd == nil {
		if err := c.start(context.WithoutCancel(ctx)); err != nil {
			return nil, fmt.Errorf("start git cat-file: %w", err)
		}
	}
	objects := group.Map(names, func(name string) object { return c.known[name] })
	if unknown := group.Filter(names, func(name string) bool { return c.known[name].id == "" }); len(unknown) > 0 {
		// Write in the background, or with full pipes our write and git's would block each other. If it fails, so does the read.
		go fmt.Fprintln(c.in, strings.Join(unknown, "\n"))
	}
	for i := range objects {
		if objects[i].id != "" {
			continue
		}
		found, err := c.nextAnswer()
		if err != nil {
			return nil, c.failed(err)
		}
		objects[i], c.known[found.id] = found, found
	}
	return objects, nil
}

func (c *catFile) nextAnswer() (found object, err error) {
	header, err := c.out.ReadString('\n')
	if err != nil {
		return found, err
	}
	var size int
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &found.id, &found.kind, &size); err != nil {
		return object{err: errNoObject}, nil //nolint:nilerr // the line is "NAME missing", or "NAME ambiguous"
	}
	if size > MaxFileSize {
		found.err = ErrTooLarge
		_, err = c.out.Discard(size + 1)
		return found, err
	}
	data := make([]byte, size+1) // a newline follows the content
	_, err = io.ReadFull(c.out, data)
	found.data = data[:size:size]
	return found, err
}

func (c *catFile) start(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "git", "-C", c.dir, "cat-file", "--batch")
	if c.alternate != "" {
		cmd.Env = append(os.Environ(), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+c.alternate)
	}
	c.stderr.Reset()
	cmd.Stderr = &c.stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.in, c.out, c.known = cmd, in, bufio.NewReader(out), map[string]object{}
	return nil
}

// failed ends the process, and returns git's own message as the error.
func (c *catFile) failed(err error) error {
	c.end()
	if c.stderr.Len() > 0 {
		return gitError(c.stderr.Bytes())
	}
	return fmt.Errorf("git cat-file: %w", err)
}

// restart ends the process. The next one finds objects in the alternate folder too.
func (c *catFile) restart(alternate string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alternate = alternate
	c.end()
}

func (c *catFile) end() {
	if c.cmd != nil {
		// Every read has had its answer, so how git ends no longer matters.
		_ = c.in.Close()
		_ = c.cmd.Wait()
		c.cmd = nil
	}
}
