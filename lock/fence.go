package lock

import "context"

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
