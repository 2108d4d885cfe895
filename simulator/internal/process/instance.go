package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.com/locklab/simulator/internal/store"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// instance is one running copy of a process: a go-redis client, a lock value,
// and the goroutines that call it. It lives inside a bubble.
type instance struct {
	config  Config
	changed chan struct{}
	arrive  []chan context.Context
	cancel  []context.CancelFunc // of each caller's turn
	endWork []chan Kind
	// life ends when the instance is stopped.
	life context.Context
	end  context.CancelFunc

	mu           sync.Mutex
	clients      []*redis.Client // one for each server
	conns        []*conn
	spent        uint64 // sessions that had a delay; the world may still speak of them
	calls        []*call
	callers      []Caller
	polling      *polling // nil unless its retries are answered at once
	unsent       []Unsent
	lineages     []lineage
	failure      error
	workPanicked bool
	lateCommands int
}

var (
	errWorkPanicked = errors.New("the work panicked")
	errStopped      = errors.New("the simulation is over")
)

func startInstance(code Code, config Config, changed chan struct{}) *instance {
	in := &instance{
		config: config, changed: changed, cancel: make([]context.CancelFunc, config.Callers),
		callers: make([]Caller, config.Callers), lineages: make([]lineage, config.Callers),
	}
	in.life, in.end = context.WithCancel(context.Background())
	for range config.Callers {
		in.arrive, in.endWork = append(in.arrive, make(chan context.Context, 1)), append(in.endWork, make(chan Kind))
	}
	go in.startCallers(code, in.client(0))
	return in
}

// client returns the client for a server. They must be asked for in order.
func (in *instance) client(server int) *redis.Client {
	in.mu.Lock()
	defer in.mu.Unlock()
	if server < len(in.clients) {
		return in.clients[server]
	}
	client := redis.NewClient(&redis.Options{
		Addr:    "127.0.0.1:" + strconv.Itoa(server), // never dialled, but go-redis would look up a name, which crashes a bubble
		Dialer:  func(context.Context, string, string) (net.Conn, error) { return in.dial(server) },
		Limiter: in,
		// go-redis resends as in production, but without its random back-off.
		MinRetryBackoff: max(in.config.backOff, time.Nanosecond),
		MaxRetryBackoff: max(in.config.backOff, time.Nanosecond),
		// Under a delay, every time-out that the lock asks for fires.
		ReadTimeout:           in.config.ReadTimeout,
		ContextTimeoutEnabled: true,
		// The rest makes a client cheap, and the same on every machine.
		PoolSize:                 maxCalls,
		PipelinePoolSize:         -1,
		ReadBufferSize:           1024,
		WriteBufferSize:          1024,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	client.AddHook(calls{in, client, server})
	in.clients = append(in.clients, client)
	return client
}

// Clients returns a client for each server, given the one that the simulator made.
func Clients(first redis.UniversalClient, usually int) (clients []redis.UniversalClient) {
	var in *instance
	if client, ok := first.(*redis.Client); ok {
		in, _ = client.Options().Limiter.(*instance)
	}
	if in == nil || usually < 1 || usually > store.ServerLimit {
		panic(fmt.Sprintf("OnServers needs the simulator's own client, and 1 to %d servers", store.ServerLimit))
	}
	for server := range cmp.Or(in.config.Servers, usually) {
		clients = append(clients, in.client(server))
	}
	return clients
}

func (in *instance) recoverFailure() {
	cause := recover()
	if cause == nil {
		return
	}
	source := currentOrigin().source
	in.update(func() {
		if !in.workPanicked { // a lock may pass the work's panic on in any form
			in.failure = fmt.Errorf("the lock panicked at %v: %v", source, cause)
		}
	})
}

func (in *instance) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	signal(in.changed)
}

func (in *instance) dial(server int) (net.Conn, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.life.Err() != nil {
		return nil, errStopped
	}
	c := &conn{instance: in, server: server, wake: make(chan struct{}, 1)}
	in.conns = append(slices.DeleteFunc(in.conns, func(c *conn) bool { return c.broken != nil }), c)
	return c, nil
}

func (in *instance) stop() {
	in.end()
	var clients []*redis.Client
	in.update(func() { clients = in.clients })
	for _, client := range clients {
		_ = client.Close() // its only error is that the lock closed it first
	}
	in.update(func() {
		for _, c := range in.conns { // of another client, on the same dialer
			c.hangUp(errStopped)
		}
	})
}

// Allow makes instance a redis.Limiter. After stop, it ends a goroutine that
// ignores every error, such as an orphaned watchdog, so that it does not leak.
func (in *instance) Allow() error {
	const enoughToUnwind = 20
	if in.life.Err() == nil {
		return nil
	}
	late := 0
	in.update(func() { in.lateCommands++; late = in.lateCommands })
	if late > enoughToUnwind {
		runtime.Goexit()
	}
	return errStopped
}

// ReportResult completes redis.Limiter.
func (in *instance) ReportResult(error) {}
