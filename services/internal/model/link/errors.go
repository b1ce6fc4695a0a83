package link

import (
	"errors"
	"fmt"
)

// The kinds of Refusal.
var (
	ErrInvalid   = errors.New("the request is not valid")
	ErrForbidden = errors.New("the caller may not do this")
	ErrConflict  = errors.New("the request conflicts with what is stored")
	ErrGone      = errors.New("the link has ended")
)

// Refusal is the answer to a request that would fail again if it were repeated. It matches its kind.
type Refusal struct {
	Kind error
	// Reason is a sentence for the caller.
	Reason string
}

// Refuse returns a *Refusal.
func Refuse(kind error, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Reason }
func (r *Refusal) Unwrap() error { return r.Kind }
