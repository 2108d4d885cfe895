package lock

import (
	"context"
	"errors"
)

type fenceKey struct{}

// WithFence gives the work the fencing number of its grant. Any lock can use it.
func WithFence(ctx context.Context, number int64) context.Context {
	return context.WithValue(ctx, fenceKey{}, number)
}

// Fence returns the grant's fencing number, if the lock gave one. A protected
// resource remembers the highest number it has seen and refuses lower ones.
func Fence(ctx context.Context) (number int64, ok bool) {
	number, ok = ctx.Value(fenceKey{}).(int64)
	return number, ok
}

// RunWork is how a Func calls its work, so that nested locks stay apart. An outer
// lock's fencing number does not get in, and an inner lock's ErrNotAcquired or
// ErrLost does not get out. A Func made by New needs no call of its own.
func RunWork(ctx context.Context, work func(context.Context) error) error {
	if _, inherited := Fence(ctx); inherited {
		ctx = context.WithValue(ctx, fenceKey{}, nil)
	}
	err := work(ctx)
	if errors.Is(err, ErrNotAcquired) || errors.Is(err, ErrLost) {
		return innerError{err}
	}
	return err
}

// innerError matches all that its error does, but those two. It has no Unwrap,
// because errors.Is would follow that to them.
type innerError struct{ error }

func (e innerError) Error() string { return "inside the work: " + e.error.Error() }

func (e innerError) Is(target error) bool {
	return target != ErrNotAcquired && target != ErrLost && errors.Is(e.error, target)
}

func (e innerError) As(target any) bool { return errors.As(e.error, target) }
