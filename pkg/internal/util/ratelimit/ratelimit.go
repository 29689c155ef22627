// Package ratelimit has the error for a call that a service's rate limit held back.
package ratelimit

import (
	"errors"
	"time"
)

// Error means that the call had no effect, and may be made again at Until.
type Error struct {
	Service string
	Until   time.Time
}

func (e *Error) Error() string {
	return e.Service + "'s rate limit holds until " + e.Until.UTC().Format(time.TimeOnly) + " UTC"
}

// Is reports whether err is, or wraps, an *Error.
func Is(err error) bool { return errors.As(err, new(*Error)) }
