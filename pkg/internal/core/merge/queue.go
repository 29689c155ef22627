package merge

import (
	"cmp"
	"slices"
)

// After this many failed reconciles in a row, which takes minutes, a pull request stops holding up the others.
const maxQueuedFailures = 8

// QueueEntry is one pull request that someone has asked to merge into a branch.
type QueueEntry struct {
	Number int
	// Queued is set while the pull request is ready to have the turn.
	Queued bool
	// RequestedAt is in Unix milliseconds.
	RequestedAt int64
	// Failures counts its failed reconciles in a row.
	Failures int
}

// Queue returns the pull requests that are ready to merge, oldest request first. Only the first may sync or merge.
// holder has that turn now, or is 0. It stays first for as long as it is ready.
func Queue(entries []QueueEntry, holder int) []int {
	var numbers []int
	oldestFirst := func(a, b QueueEntry) int { return cmp.Or(cmp.Compare(a.RequestedAt, b.RequestedAt), a.Number-b.Number) }
	for _, entry := range slices.SortedFunc(slices.Values(entries), oldestFirst) {
		switch {
		case !entry.Queued || entry.Failures >= maxQueuedFailures:
		case entry.Number == holder:
			numbers = slices.Insert(numbers, 0, holder)
		default:
			numbers = append(numbers, entry.Number)
		}
	}
	return numbers
}

// InQueue returns the decision for a pull request whose branch has the given Queue. Unless it is first, its request does nothing yet.
func (d Decision) InQueue(queue []int, number int) Decision {
	d.State.Request.Ahead = queue
	if place := slices.Index(queue, number); place >= 0 {
		d.State.Request.Ahead = queue[:place]
	}
	if d.needsTurn && len(d.State.Request.Ahead) > 0 {
		d.Actions = nil
	}
	return d
}
