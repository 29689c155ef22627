package github

import "context"

// Priority says how much of an installation's quota a call may use.
type Priority int

const (
	// Routine calls leave a reserve of the quota alone. It is the default.
	Routine Priority = iota
	// Dispatching calls may use half of the reserve.
	Dispatching
	// Stopping calls may use all of it, and never queue behind other calls. Only new comments keep their pace.
	Stopping
)

type priorityKey struct{}

// WithPriority gives a priority to every call that is made with the returned context.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

func priorityOf(ctx context.Context) Priority {
	p, _ := ctx.Value(priorityKey{}).(Priority)
	return p
}
