// Package wording writes counts and lists for people.
package wording

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Number writes 4917 as "4,917".
func Number(n int) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its noun.
func Plural(count int, noun string) string { return english.Plural(count, noun, "") }

// Some joins at most limit items, and counts the rest.
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:limit], ", ") + " and " + Number(len(items)-limit) + " more"
}

// Numbers lists the first eight numbers, and "…" for any more.
func Numbers(values []int) string { return First(group.Map(values, strconv.Itoa), 8) }

// First joins the first limit items, and "…" for any more.
func First(items []string, limit int) string {
	if len(items) > limit {
		return strings.Join(items[:limit], ", ") + ", …"
	}
	return strings.Join(items, ", ")
}
