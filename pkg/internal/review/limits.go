package review

import (
	"fmt"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// These bound a whole change. Each file has limits of its own as well.
const (
	// GitHub lists no more, so nobody could read the rest there.
	maxChangedFiles = 3000
	maxReadBytes    = 256 << 20
	// Of all the YAML that is parsed, by its weight in memory.
	maxParsedBytes = 512 << 20
	// Reviews that have parsed more take turns, so that many cannot add up.
	heavyBytes = 64 << 20
	maxEntries = 1000
	// Each key of a new entry is compared with each config, and may select all its points.
	maxSelection = 5_000_000
	// Of each row's recipe, once for each of its variants, by its weight in memory.
	maxRecipeBytes = 1 << 30
	// Of one rule.
	maxFindings = 1000
)

// pastLimit ends a review early. It is no fault in reading.
type pastLimit struct{ path, message string }

func (p *pastLimit) Error() string { return p.message }

func pastLimitAt(path, format string, args ...any) *pastLimit {
	return &pastLimit{path, fmt.Sprintf(format, args...)}
}

// report is that of a review that has proved nothing.
func (p *pastLimit) report(in Input) *Report {
	none := matrix.New()
	return &Report{
		Version: 1, Base: in.Base.SHA, Head: in.Head.SHA, Relevant: true, Partial: true, Settings: in.Settings, SweepKey: in.Head.SHA,
		Findings: []Finding{{Rule: inputLimit.ID, Severity: config.Error, Path: p.path, Line: 1, Message: p.message, ID: digest([]string{p.message})[:16]}},
		Ignored:  []Finding{}, Alignments: []Alignment{}, Unread: []string{},
		BaseMatrix: none, HeadMatrix: none, Diff: matrix.Compare(none, none, nil), stopped: true,
	}
}

// checkFileCount counts a plain move as one file, as GitHub does.
func checkFileCount(in Input, changed []string) error {
	count, gone := len(changed), map[repo.Entry]int{}
	for _, file := range changed {
		if in.Head.Entry(file) == (repo.Entry{}) {
			gone[in.Base.Entry(file)]++
		}
	}
	for _, file := range changed {
		if entry := in.Head.Entry(file); in.Base.Entry(file) == (repo.Entry{}) && gone[entry] > 0 {
			gone[entry]--
			count--
		}
	}
	if count > maxChangedFiles {
		return pastLimitAt(changed[0], "The change has %s, which is past the limit of 3,000 that GitHub lists. Split it into several pull requests.", plural(count, "file"))
	}
	return nil
}

// checkSelection bounds the work of matching the new entries with the matrix.
func (c *change) checkSelection() error {
	if len(c.log.New) > maxEntries {
		return pastLimitAt(c.head.layout.Changelog, "The change has over 1,000 new changelog entries, which is past the limit. Split it into several pull requests.")
	}
	work := 0
	for _, entry := range c.log.New {
		for _, key := range entry.Keys() {
			configs := len(c.head.matrix.Configs) + len(c.base.matrix.Configs)
			if !strings.Contains(key.Text, "*") {
				configs /= 10
			}
			work += configs
			for _, cfg := range c.head.matrix.Match(key.Text) {
				work += 10 * len(cfg.Points())
			}
			if work > maxSelection {
				return pastLimitAt(c.head.layout.Changelog, "The new entries name and select so many configs and points that matching them is past the limit. Name fewer, or split the change.")
			}
		}
	}
	return nil
}

// charge counts a file against the limits on all of them. It reports whether the review goes on.
func (r *reader) charge(path, key string, read, parsed int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.spent[key] {
		r.spent[key], r.read, r.parsed = true, r.read+read, r.parsed+parsed
	}
	switch {
	case r.first != nil:
	case r.read > maxReadBytes || r.parsed > maxParsedBytes:
		r.first = pastLimitAt(path, "The files that the review must read are together past the limit of 256 MiB, or of 512 MiB once parsed. Make them smaller, or split the change.")
	case r.parsed > heavyBytes && !r.heavy:
		select {
		case r.cache.heavy <- struct{}{}:
			r.heavy = true
		case <-r.ctx.Done():
			r.first = r.ctx.Err()
		}
	}
	return r.first == nil
}

func (r *reader) close() {
	if r.heavy {
		<-r.cache.heavy
	}
}

func tooLarge() *yamlx.Error {
	return &yamlx.Error{Line: 1, Limit: true, Message: fmt.Sprintf("The file is past the size limit of %d MiB. Split it, or move its old parts elsewhere.", repo.MaxFileSize>>20)}
}
