package stage8_queue

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/locklab/internal/testkit/flakyredis"
	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	key      = "stock"
	ttl      = 3 * time.Second
	askEvery = ttl * 2 / 3
)

// A shop is a test's Redis and its callers.
type shop struct {
	*flakyredis.Server
	t      *testing.T
	opened time.Time
}

func test(t *testing.T, story func(*testing.T, shop)) {
	flakyredis.Test(t, func(t *testing.T, server *flakyredis.Server) {
		story(t, shop{server, t, time.Now()})
	})
	mu.Lock()
	defer mu.Unlock()
	assert.Empty(t, inboxes)
}

// A caller takes the lock once, in a process of its own.
type caller struct {
	client  *flakyredis.Client
	cancel  func()
	done    chan struct{}
	entered time.Duration // after the shop opened
	fence   int64
	err     error
}

// join starts a caller, and returns once it is inside or in line.
func (s shop) join(hold time.Duration) *caller { return s.joinWithTTL(ttl, hold) }

func (s shop) joinWithTTL(ttl, hold time.Duration) *caller {
	ctx, cancel := context.WithCancel(s.t.Context())
	c := &caller{client: s.NewClient(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = New(c.client, ttl)(ctx, key, func(ctx context.Context) error {
			c.entered = time.Since(s.opened)
			c.fence, _ = lock.Fence(ctx)
			time.Sleep(hold)
			return ctx.Err()
		})
	}()
	s.t.Cleanup(func() { <-c.done })
	synctest.Wait()
	return c
}

// served waits for the caller's turn to end, and returns when it began.
func (s shop) served(c *caller) time.Duration {
	s.t.Helper()
	<-c.done
	require.NoError(s.t, c.err)
	return c.entered
}

func (s shop) assertNoLineIsLeft() {
	assert.Equal(s.t, []string{"{stock}:fence", "{stock}:receipts"}, s.Keys())
}

func onMessages(c *caller, decide func() flakyredis.Fate) {
	c.client.Intercept(func(data string) flakyredis.Fate {
		if flakyredis.IsMessage(data) {
			return decide()
		}
		return flakyredis.Deliver
	})
}

func TestWaitersAreServedInOrderWithNoGap(t *testing.T) {
	for _, hold := range []time.Duration{time.Millisecond, ttl/2 + 1e6, 2*ttl + 1e6} {
		test(t, func(t *testing.T, s shop) {
			var callers []*caller
			for range 6 {
				callers = append(callers, s.join(hold))
			}
			for i, c := range callers {
				assert.Equal(t, time.Duration(i)*hold, s.served(c))
			}
			assert.True(t, slices.IsSortedFunc(callers, func(a, b *caller) int { return int(a.fence - b.fence) }))
			s.assertNoLineIsLeft()
		})
	}
}

func TestATurnCostsTwoCommands(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		const turns = 20
		var clients sync.WaitGroup
		for range 4 {
			client := s.NewClient()
			clients.Go(func() {
				for turn := range 2 + turns {
					if turn == 2 { // by now it has subscribed
						client.Commands.Store(0)
					}
					assert.NoError(t, New(client, ttl)(t.Context(), key, func(context.Context) error {
						time.Sleep(time.Millisecond)
						return nil
					}))
				}
				assert.EqualValues(t, 2*turns, client.Commands.Load())
			})
		}
		clients.Wait()
	})
}

func TestWaitersWhoGiveUpCostNoTime(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(time.Second)
		quitters := []*caller{s.join(0), s.join(0), s.join(0)}
		last := s.join(0)
		for _, c := range quitters {
			c.cancel()
			<-c.done
			assert.ErrorIs(t, c.err, lock.ErrNotAcquired)
			assert.NotErrorIs(t, c.err, lock.ErrLost)
		}
		line, _ := s.List("{stock}:line")
		assert.Len(t, line, 1)
		assert.Equal(t, time.Second, s.served(last))
		s.assertNoLineIsLeft()
	})
}

func TestAWaiterWhoGivesUpPassesOnALockItNeverHeardOf(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(time.Second)
		quitter, next := s.join(0), s.join(0)
		onMessages(quitter, func() flakyredis.Fate { quitter.cancel(); return flakyredis.Drop })
		assert.Equal(t, time.Second, s.served(next))
	})
}

func TestManyDeadWaitersCostNoMoreThanOne(t *testing.T) {
	for _, dead := range []int{1, 10} {
		test(t, func(t *testing.T, s shop) {
			s.join(time.Second)
			for range dead {
				s.join(0).client.Unplug(true)
			}
			assert.LessOrEqual(t, s.served(s.join(0)), ttl+askEvery)
			s.assertNoLineIsLeft()
		})
	}
}

func TestTheFirstInLineFollowsADeadHolderAtOnce(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(time.Hour).client.Unplug(true)
		assert.Equal(t, ttl, s.served(s.join(0)))
	})
}

func TestNobodyPushesInWhenTheLockExpires(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(time.Hour)
		first := s.join(time.Second)
		s.Del(key)
		newcomer := s.join(0)
		assert.Zero(t, s.served(first))
		assert.Equal(t, time.Second, s.served(newcomer))
	})
}

func TestNothingStaysWhenEverybodyDies(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		for range 3 {
			s.join(time.Hour).client.Unplug(true)
		}
		time.Sleep(2 * ttl)
		assert.Equal(t, []string{"{stock}:fence"}, s.Keys())
		time.Sleep(time.Hour)
		assert.Empty(t, s.Keys())
	})
}

func TestAMissedWakeUpIsRecovered(t *testing.T) {
	for fate, want := range map[flakyredis.Fate]time.Duration{flakyredis.Break: time.Second, flakyredis.Drop: askEvery} {
		test(t, func(t *testing.T, s shop) {
			s.join(time.Second)
			deaf, next := s.join(time.Millisecond), s.join(0)
			onMessages(deaf, func() flakyredis.Fate { return fate })
			assert.Equal(t, want, s.served(deaf))
			assert.Equal(t, want+time.Millisecond, s.served(next))
		})
	}
}

func TestNewsOfAGrantThatHasRunOutIsIgnored(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		holder := s.join(time.Second)
		late := s.join(0)
		onMessages(late, func() flakyredis.Fate {
			onMessages(late, func() flakyredis.Fate { return flakyredis.Deliver })
			time.Sleep(askEvery) // by then it has asked again, and is back in line
			return flakyredis.Deliver
		})
		s.served(holder)
		s.Del(key)
		s.join(2*ttl + time.Millisecond)
		assert.Equal(t, time.Second+2*ttl+time.Millisecond, s.served(late))
	})
}

func TestALateHandOffIsRenewedInTime(t *testing.T) {
	test(t, func(_ *testing.T, s shop) {
		s.join(askEvery - time.Millisecond)
		s.served(s.join(2 * ttl))
	})
}

func TestAResentAcquireJoinsTheLineOnce(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(10 * ttl)
		waiter := s.join(0)
		waiter.client.LoseNextReply(func() {})
		time.Sleep(2 * ttl)
		line, _ := s.List("{stock}:line")
		assert.Len(t, line, 1)
	})
}

func TestAResentReleaseHandsOffOnce(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		holder := s.join(time.Second / 2)
		_, third := s.join(ttl), s.join(0)
		holder.client.LoseNextReply(func() {})
		s.served(holder)
		assert.Equal(t, time.Second/2+ttl, s.served(third))
	})
}

func TestWaitersFormALineAgainWhenRedisLosesIt(t *testing.T) {
	for _, lose := range []func(shop){shop.FlushAll, func(s shop) { s.Del("{stock}:line") }, func(s shop) { s.Del("{stock}:places") }} {
		test(t, func(t *testing.T, s shop) {
			s.join(time.Second)
			first, second := s.join(time.Millisecond), s.join(time.Millisecond)
			lose(s)
			assert.LessOrEqual(t, max(s.served(first), s.served(second)), askEvery+time.Millisecond)
		})
	}
}

func TestAShortTTLDoesNotCutTheLineShort(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(time.Second)
		patient := s.join(0)
		s.joinWithTTL(10*time.Millisecond, 0).client.Unplug(true)
		assert.Equal(t, time.Second, s.served(patient))
	})
}

func TestAWaiterRidesOutAnOutageWhileItsPlaceLasts(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(2 * ttl)
		waiter := s.join(0)
		time.Sleep(askEvery - time.Millisecond)
		s.SetError("ERR out of order")
		time.Sleep(ttl / 5)
		s.SetError("")
		assert.Equal(t, 2*ttl, s.served(waiter))

		s.join(2 * ttl)
		waiter, joined := s.join(0), time.Now()
		s.SetError("ERR out of order")
		<-waiter.done
		assert.ErrorContains(t, waiter.err, "out of order")
		assert.Equal(t, ttl, time.Since(joined))
	})
}

func TestClosingTheClientEndsTheWait(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.join(ttl)
		waiter := s.join(0)
		require.NoError(t, waiter.client.Close())
		<-waiter.done
		assert.ErrorIs(t, waiter.err, redis.ErrClosed)
		assert.Less(t, time.Since(s.opened), time.Second)
	})
}

// Callers share clients, make a lock value for each call, and give up at random.
func TestACrowdOnManyKeysLeavesNothingBehind(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		clients := []*flakyredis.Client{s.NewClient(), s.NewClient()}
		var inside [4]sync.Mutex
		var newest [len(inside)]int64
		var callers sync.WaitGroup
		for seed := range 24 {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				upTo := func(ms int) time.Duration { return time.Duration(1+random.IntN(ms)) * time.Millisecond }
				for range 6 {
					k := random.IntN(len(inside))
					ctx, cancel := context.WithTimeout(t.Context(), upTo(60))
					err := New(clients[seed%2], ttl)(ctx, strconv.Itoa(k), func(ctx context.Context) error {
						if !assert.True(t, inside[k].TryLock(), "two holders") {
							return nil
						}
						defer inside[k].Unlock()
						fence, _ := lock.Fence(ctx)
						assert.Greater(t, fence, newest[k])
						newest[k] = fence
						assert.LessOrEqual(t, len(s.PubSubChannels("")), len(clients))
						time.Sleep(upTo(10))
						return nil
					})
					cancel()
					if err != nil {
						assert.ErrorIs(t, err, context.DeadlineExceeded)
					}
				}
			})
		}
		callers.Wait()
		assert.Len(t, s.Keys(), 2*len(inside), "a counter and receipts for each key")
		assert.Len(t, s.PubSubChannels(""), len(clients))
		time.Sleep(2 * idleTime)
		assert.Empty(t, s.PubSubChannels(""))
	})
}

func TestAFreeLockOpensNoSubscription(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.served(s.join(time.Millisecond))
		assert.Empty(t, s.PubSubChannels(""))
	})
}

func TestAClientThatCannotBeAMapKey(t *testing.T) {
	type labelled struct {
		redis.UniversalClient
		labels []string
	}
	test(t, func(t *testing.T, s shop) {
		s.join(time.Second)
		assert.NoError(t, New(labelled{s.NewClient(), nil}, ttl)(t.Context(), key, context.Cause))
		assert.Equal(t, time.Second, time.Since(s.opened))
	})
}

// Redis's documentation forbids a script any key that is not in its KEYS.
func TestScriptsMakeUpNoKey(t *testing.T) {
	test(t, func(t *testing.T, s shop) {
		s.served(s.join(0))
		for range 3 {
			s.join(time.Second)
		}
		assert.Equal(t, []string{"stock", "{stock}:fence", "{stock}:line", "{stock}:places", "{stock}:receipts"}, s.Keys())
	})
}

// The wait outlasts idleTime, and its subscription is killed on the way.
func TestRealRedisSubscriptionComesBackAndGoesAway(t *testing.T) {
	rdb := redistest.Client(t, redistest.Start(t).Addr)
	subscribed := func() bool { return len(rdb.PubSubChannels(t.Context(), "*").Val()) > 0 }
	withLock := New(rdb, time.Hour)
	waited := make(chan error)
	require.NoError(t, withLock(t.Context(), key, func(ctx context.Context) error {
		go func() { waited <- withLock(t.Context(), key, context.Cause) }()
		require.Eventually(t, subscribed, 10*time.Second, time.Millisecond)
		time.Sleep(idleTime * 3 / 2)
		return rdb.ClientKillByFilter(ctx, "TYPE", "pubsub").Err()
	}))
	require.NoError(t, <-waited)
	assert.Eventually(t, func() bool { return !subscribed() }, 10*time.Second, 10*time.Millisecond)
}
