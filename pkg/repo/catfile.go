package repo

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// errNoObject is git's answer to a name that stands for no object of the wanted kind.
var errNoObject = errors.New("no such object")

// catFile is one `git cat-file --batch`, which spares a process for each file and each name.
type catFile struct {
	mu sync.Mutex
	// alternate is a further folder of objects, or "".
	alternate string
	// known holds what has been read, as several rules look at the same large files.
	known map[string][]byte

	cmd       *exec.Cmd
	in        io.WriteCloser
	out       *bufio.Reader
	complaint bytes.Buffer
}

// read returns the id and content of the object that a name of one line stands for.
func (c *catFile) read(name, kind string, command func() *exec.Cmd) (id string, data []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if data, known := c.known[name]; known {
		return name, data, nil
	}
	if c.cmd == nil {
		if err := c.start(command()); err != nil {
			return "", nil, fmt.Errorf("start git cat-file: %w", err)
		}
	}
	if _, err := fmt.Fprintln(c.in, name); err != nil {
		return "", nil, c.failed(err)
	}
	header, err := c.out.ReadString('\n')
	if err != nil {
		return "", nil, c.failed(err)
	}
	var found string
	var size int
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &id, &found, &size); err != nil {
		return "", nil, errNoObject // the line is "NAME missing", or "NAME ambiguous"
	}
	if size > MaxFileSize {
		_, err = c.out.Discard(size + 1)
	} else {
		data = make([]byte, size+1) // a newline follows the content
		_, err = io.ReadFull(c.out, data)
	}
	switch {
	case err != nil:
		return "", nil, c.failed(err)
	case found != kind:
		return "", nil, errNoObject
	case size > MaxFileSize:
		return id, nil, ErrTooLarge
	}
	data = data[:size:size]
	if kind == "blob" {
		c.known[id] = data
	}
	return id, data, nil
}

func (c *catFile) start(cmd *exec.Cmd) error {
	if c.alternate != "" {
		cmd.Env = append(os.Environ(), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+c.alternate)
	}
	c.complaint.Reset()
	cmd.Stderr = &c.complaint
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.cmd, c.in, c.out, c.known = cmd, in, bufio.NewReader(out), map[string][]byte{}
	return nil
}

// failed ends the process, and makes git's own complaint the error.
func (c *catFile) failed(err error) error {
	c.end()
	if c.complaint.Len() > 0 {
		return complaint(c.complaint.Bytes())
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
