// Package zookeeper locks with a queue of ephemeral sequential nodes. The recipe
// is in ticket.go.
//
// The session stands in for the TTL, and the client's heartbeat for the watchdog.
// Still open: a holder that pauses for longer than the session time-out loses
// the lock and works on. Only the fencing number, lock.Fence, can stop its writes.
package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"example.com/locklab/lock"
	"github.com/go-zookeeper/zk"
)

const (
	// How long a caller stays to see its node deleted. A holder needs the answer,
	// and the client takes over 2 s to replace an expired session.
	holderStays, waiterStays = 5 * time.Second, 500 * time.Millisecond
	// maxKeyBytes stays far below the 1 MB at which ZooKeeper drops the connection.
	maxKeyBytes = 4096
)

var errReleasePending = errors.New("ZooKeeper does not answer: the release goes on in the background")

// Lock is a lock.Func. Callers get the lock in the order in which they asked.
func (s *Session) Lock(ctx context.Context, key string, work func(context.Context) error) (err error) {
	if len(key) > maxKeyBytes {
		return fmt.Errorf("%w: the key has %d bytes, and the limit is %d", lock.ErrNotAcquired, len(key), maxKeyBytes)
	}
	type grant struct {
		fence int64
		err   error
	}
	granted, finished, released := make(chan grant, 1), make(chan struct{}), make(chan error, 1)

	// The client's calls take no context. So a goroutine sees the ticket through,
	// and the caller is free to leave.
	go func() {
		t := newTicket(s.conn, key)
		g := grant{err: t.enqueue()}
		if g.err == nil {
			g.fence, g.err = t.awaitTurn(ctx)
		}
		granted <- g
		<-finished
		released <- s.release(t)
	}()

	acquired, stay := false, waiterStays
	defer func() {
		close(finished)
		releaseErr := errReleasePending
		select {
		case releaseErr = <-released:
		case <-time.After(stay):
		}
		if acquired && releaseErr != nil {
			err = errors.Join(err, fmt.Errorf("release %q: %w", key, releaseErr))
		}
	}()

	var g grant
	select {
	case g = <-granted:
	case <-ctx.Done():
	}
	if err := errors.Join(ctx.Err(), g.err); err != nil {
		return fmt.Errorf("%w: %q: %w", lock.ErrNotAcquired, key, err)
	}
	acquired, stay = true, holderStays
	return lock.RunWork(ctx, func(ctx context.Context) error { return work(lock.WithFence(ctx, g.fence)) })
}

// release tries until ZooKeeper answers. It must not give up: the session can
// outlive a broken connection, and the node would then block the queue for good.
func (s *Session) release(t *ticket) error {
	for resent := false; ; resent = true {
		switch err := t.remove(); {
		case errors.Is(err, zk.ErrNoNode) && resent && s.conn.SessionID() == t.session:
			return nil // An earlier try worked, and only its reply was lost.
		case errors.Is(err, zk.ErrNoNode):
			return lock.ErrLost
		case !unanswered(err):
			return err
		}
		select {
		case <-s.closed:
			return lock.ErrLost
		case <-time.After(lock.RetryInterval):
		}
	}
}

func unanswered(err error) bool {
	_, failedWrite := errors.AsType[net.Error](err)
	return failedWrite || errors.Is(err, zk.ErrConnectionClosed) || errors.Is(err, zk.ErrNoServer) ||
		errors.Is(err, zk.ErrSessionExpired) || errors.Is(err, zk.ErrSessionMoved)
}
