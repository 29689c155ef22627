package repo

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// catFile is one `git cat-file --batch`, which spares a process for each file.
type catFile struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (c *catFile) read(id string, command func() *exec.Cmd) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cmd == nil {
		if err := c.start(command()); err != nil {
			return nil, fmt.Errorf("start git cat-file: %w", err)
		}
	}
	if _, err := fmt.Fprintln(c.in, id); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := c.out.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("%w: the repository lacks blob %s; run `git fetch`", ErrUnreadable, id)
	}
	if size > MaxFileSize {
		if _, err := c.out.Discard(size + 1); err != nil {
			return nil, fmt.Errorf("git cat-file: %w", err)
		}
		return nil, ErrTooLarge
	}
	data := make([]byte, size+1) // a newline follows the content
	if _, err := io.ReadFull(c.out, data); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return data[:size:size], nil
}

func (c *catFile) start(cmd *exec.Cmd) error {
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
	c.cmd, c.in, c.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (c *catFile) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cmd != nil {
		// Every read has had its answer, so how git ends no longer matters.
		_ = c.in.Close()
		_ = c.cmd.Wait()
		c.cmd = nil
	}
}
