package stage8_queue

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/locklab/lock"
	"github.com/redis/go-redis/v9"
)

// idleTime is how long a subscription outlasts its last message, if nobody waits.
const idleTime = time.Second

// A subscriber is a go-redis client.
type subscriber interface {
	Subscribe(ctx context.Context, channels ...string) *redis.PubSub
}

// An inbox is one client's subscription to news of hand-offs, for all its keys.
type inbox struct {
	rdb       subscriber
	channel   string
	waiters   map[string]waiter // by address
	listening bool
}

var (
	// mu guards the inboxes and what is in them. It is never held while waiting.
	mu sync.Mutex
	// inboxes holds those in use. It goes by client, not by lock, so that calling
	// New for every request does not open a connection for every request.
	inboxes = map[subscriber]*inbox{}
)

// A waiter is one caller's address in an inbox.
type waiter struct {
	inbox   *inbox
	address string
	news    chan int64
}

// newWaiter must come before the caller joins the line, so that no news is missed.
func newWaiter(client subscriber, key, id string) waiter {
	rdb := subscriberFor(client, key)
	mu.Lock()
	defer mu.Unlock()
	w := waiter{inboxes[rdb], id, make(chan int64, 1)}
	if w.inbox == nil {
		// The first caller gives the channel its name.
		w.inbox = &inbox{rdb: rdb, channel: id, waiters: map[string]waiter{}}
		inboxes[rdb] = w.inbox
	} else {
		w.address = w.inbox.channel + "/" + id
	}
	w.inbox.waiters[w.address] = w
	return w
}

// subscriberFor returns a client that hears what key's scripts publish, and that
// can be the key of a map.
func subscriberFor(rdb subscriber, key string) subscriber {
	// Unlike the nodes of a Cluster, the shards of a Ring do not pass messages on.
	if ring, ok := rdb.(*redis.Ring); ok {
		if shard, err := ring.GetShardClientForKey(key); err == nil {
			return shard
		}
	}
	if !reflect.TypeOf(rdb).Comparable() {
		return &struct{ subscriber }{rdb}
	}
	return rdb
}

// wait returns the fencing number of a hand-off, or 0 when it is time to ask Redis.
func (w waiter) wait(ctx context.Context, limit time.Duration) int64 {
	mu.Lock()
	if !w.inbox.listening {
		w.inbox.listening = true
		go w.inbox.listen()
	}
	mu.Unlock()

	if ctx.Err() != nil {
		return 0
	}
	select {
	case fence := <-w.news:
		return fence
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return 0
}

func (w waiter) leave() {
	mu.Lock()
	defer mu.Unlock()
	delete(w.inbox.waiters, w.address)
	if len(w.inbox.waiters) == 0 && !w.inbox.listening {
		delete(inboxes, w.inbox.rdb)
	}
}

// listen subscribes for as long as anyone waits. While it cannot, they poll.
func (in *inbox) listen() {
	for {
		err := in.receive()
		in.wakeAll()
		if in.stop(errors.Is(err, redis.ErrClosed)) {
			return
		}
		time.Sleep(lock.RetryInterval)
	}
}

// receive delivers news until the inbox is idle or the subscription fails.
func (in *inbox) receive() error {
	ctx := context.Background()
	subscription := in.rdb.Subscribe(ctx, in.channel)
	defer subscription.Close() //nolint:errcheck // nothing is left to do with it

	confirmed := false
	for {
		event, err := subscription.ReceiveTimeout(ctx, idleTime)
		switch event := event.(type) {
		case *redis.Message:
			in.deliver(event.Payload)
		case *redis.Subscription:
			// Redis keeps no messages, so whatever it published before now is lost.
			confirmed = true
			in.wakeAll()
		}
		switch {
		case err == nil:
		case !confirmed:
			return err
		case !errors.Is(err, os.ErrDeadlineExceeded):
			confirmed = false // go-redis reconnects and subscribes again
		case in.idle():
			return nil
		}
	}
}

func (in *inbox) deliver(message string) {
	address, number, _ := strings.Cut(message, " ")
	fence, _ := strconv.ParseInt(number, 10, 64) // on an error 0, so the waiter asks
	mu.Lock()
	defer mu.Unlock()
	in.waiters[address].tell(fence)
}

func (in *inbox) wakeAll() {
	mu.Lock()
	defer mu.Unlock()
	for _, w := range in.waiters {
		w.tell(0)
	}
}

// tell never blocks. Unread news already makes its waiter either enter or ask.
func (w waiter) tell(fence int64) {
	select {
	case w.news <- fence:
	default:
	}
}

func (in *inbox) idle() bool {
	mu.Lock()
	defer mu.Unlock()
	return len(in.waiters) == 0
}

// stop ends the listening, unless someone waits and the client is still open.
func (in *inbox) stop(closed bool) bool {
	mu.Lock()
	defer mu.Unlock()
	if len(in.waiters) == 0 {
		delete(inboxes, in.rdb)
	}
	in.listening = len(in.waiters) > 0 && !closed
	return !in.listening
}
