package zookeeper_test

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/locklab/compare/internal/servertest"
	"example.com/locklab/compare/zookeeper"
	"example.com/locklab/lock"
	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// So long that no test can pass because a session ran out, or meet a heartbeat.
const longTimeout = time.Minute

func idle(context.Context) error { return nil }

func connect(t *testing.T, addr string, timeout time.Duration) *zookeeper.Session {
	session, err := zookeeper.Connect(t.Context(), []string{addr}, timeout)
	require.NoError(t, err)
	t.Cleanup(session.Close)
	return session
}

// observer looks at the queue of the key that is named after a test.
type observer struct{ *zk.Conn }

func observe(t *testing.T, addr string) observer {
	conn, _, err := zk.Connect([]string{addr}, longTimeout, zk.WithLogInfo(false))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return observer{conn}
}

func queue(t *testing.T) string { return "/lock-" + url.PathEscape(t.Name()) }

func (o observer) tickets(t *testing.T) int {
	names, _, err := o.Children(queue(t))
	if err != nil {
		assert.ErrorIs(t, err, zk.ErrNoNode)
	}
	return len(names)
}

func (o observer) awaitTickets(t *testing.T, n int) {
	require.Eventually(t, func() bool { return o.tickets(t) == n }, 15*time.Second, 5*time.Millisecond)
}

func TestLock(t *testing.T) {
	addr := servertest.ZooKeeper(t)
	session, server := connect(t, addr, longTimeout), observe(t, addr)

	t.Run("holders never overlap, and their fencing numbers rise", func(t *testing.T) {
		var fences []int64
		var mu sync.Mutex
		recording := func(ctx context.Context, key string, work func(context.Context) error) error {
			return session.Lock(ctx, key, func(ctx context.Context) error {
				fence, _ := lock.Fence(ctx)
				mu.Lock()
				fences = append(fences, fence)
				mu.Unlock()
				return work(ctx)
			})
		}
		require.Zero(t, servertest.Crowd(t, recording, t.Name()).Overlaps)
		require.Zero(t, server.tickets(t))

		require.Eventually(t, func() bool {
			exists, _, err := server.Exists(queue(t))
			return err == nil && !exists
		}, 15*time.Second, 20*time.Millisecond, "the empty queue goes too")
		require.NoError(t, recording(t.Context(), t.Name(), idle))
		require.IsIncreasing(t, fences)
	})

	t.Run("first come, first served, past a waiter that gives up", func(t *testing.T) {
		const quitter = 1
		served := make(chan int, 4)
		var waiters sync.WaitGroup
		quitting, quit := context.WithCancel(t.Context())
		defer quit()
		require.NoError(t, session.Lock(t.Context(), t.Name(), func(context.Context) error {
			for i := range cap(served) {
				waiters.Go(func() {
					work := func(context.Context) error { served <- i; return nil }
					if i != quitter {
						assert.NoError(t, session.Lock(t.Context(), t.Name(), work))
						return
					}
					err := session.Lock(quitting, t.Name(), work)
					assert.ErrorIs(t, err, lock.ErrNotAcquired)
					assert.ErrorIs(t, err, context.Canceled)
				})
				server.awaitTickets(t, i+2)
			}
			quit()
			server.awaitTickets(t, cap(served))
			require.Never(t, func() bool { return len(served) > 0 }, 100*time.Millisecond, 10*time.Millisecond)
			return nil
		}))
		waiters.Wait()
		require.Equal(t, []int{0, 2, 3}, []int{<-served, <-served, <-served})
	})

	t.Run("every way out deletes the node", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		require.Equal(t, assert.AnError, session.Lock(ctx, t.Name(), func(context.Context) error { return assert.AnError }))
		require.Zero(t, server.tickets(t))
		require.PanicsWithValue(t, "boom", func() {
			_ = session.Lock(ctx, t.Name(), func(context.Context) error { panic("boom") })
		})
		require.Zero(t, server.tickets(t))
		require.NoError(t, session.Lock(ctx, t.Name(), func(context.Context) error { cancel(); return nil }))
		require.Zero(t, server.tickets(t))
		require.ErrorIs(t, session.Lock(ctx, t.Name(), nil), context.Canceled)
		server.awaitTickets(t, 0)
	})

	t.Run("any text is a key of its own", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		work := idle
		for _, key := range slices.Backward([]string{"", ".", "..", "a", "a/b", "a%2Fb", "/a/", "库存 😀", "\x00\xff"}) {
			inner := work
			work = func(ctx context.Context) error { return session.Lock(ctx, key, inner) }
		}
		require.NoError(t, work(ctx))
		require.ErrorContains(t, session.Lock(ctx, strings.Repeat("k", 4097), nil), "the limit is 4096")
	})
}

func TestBrokenConnection(t *testing.T) {
	addr := servertest.ZooKeeper(t)
	direct, server := connect(t, addr, longTimeout), observe(t, addr)
	through := func(t *testing.T, timeout time.Duration) (*zookeeper.Session, *proxy) {
		t.Parallel()
		network := newProxy(t, addr)
		return connect(t, network.addr, timeout), network
	}

	t.Run("a node whose creation was not confirmed is found and deleted", func(t *testing.T) {
		session, network := through(t, longTimeout)
		require.NoError(t, direct.Lock(t.Context(), t.Name(), func(ctx context.Context) error {
			network.down.Store(true)
			require.ErrorIs(t, session.Lock(ctx, t.Name(), nil), lock.ErrNotAcquired)
			server.awaitTickets(t, 2)
			network.down.Store(false)
			server.awaitTickets(t, 1)
			return nil
		}))
	})

	t.Run("a release whose reply was lost is not a lost lock", func(t *testing.T) {
		session, network := through(t, longTimeout)
		require.NoError(t, session.Lock(t.Context(), t.Name(), func(context.Context) error {
			network.loseReply.Store(true)
			return nil
		}))
		require.False(t, network.loseReply.Load())
		require.Zero(t, server.tickets(t))
	})

	t.Run("an expired session is a lost lock", func(t *testing.T) {
		session, network := through(t, time.Second)
		err := session.Lock(t.Context(), t.Name(), func(ctx context.Context) error {
			network.down.Store(true)
			require.NoError(t, direct.Lock(ctx, t.Name(), idle), "two holders overlap here")
			network.down.Store(false)
			return nil
		})
		require.ErrorIs(t, err, lock.ErrLost)
		require.NoError(t, session.Lock(t.Context(), t.Name(), idle), "a new session takes over")
	})

	t.Run("closing the session frees the lock", func(t *testing.T) {
		session, _ := through(t, longTimeout)
		require.ErrorIs(t, session.Lock(t.Context(), t.Name(), func(context.Context) error {
			session.Close()
			return nil
		}), lock.ErrLost)
		server.awaitTickets(t, 0)
	})

	t.Run("an unreachable server is named", func(t *testing.T) {
		_, network := through(t, longTimeout)
		network.down.Store(true)
		_, err := zookeeper.Connect(t.Context(), []string{network.addr}, 100*time.Millisecond)
		require.ErrorContains(t, err, network.addr)
	})
}
