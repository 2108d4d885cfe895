package zookeeper

import (
	"context"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// Session is a connection to ZooKeeper. Goroutines may share it. After the
// session has expired, it starts a new one by itself.
type Session struct {
	conn    *zk.Conn
	closed  chan struct{}
	closing sync.Once
}

// Connect returns once a server has granted a session. If ZooKeeper hears
// nothing from this process for timeout, it frees the process's locks. The server
// moves timeout into its own range, by default 2 to 20 times its tickTime.
func Connect(ctx context.Context, servers []string, timeout time.Duration) (*Session, error) {
	if timeout < time.Millisecond {
		return nil, fmt.Errorf("session time-out must be at least 1ms, got %v", timeout)
	}
	conn, events, err := zk.Connect(servers, timeout, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return nil, fmt.Errorf("connect to ZooKeeper: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for conn.State() != zk.StateHasSession {
		select {
		case <-events:
		case <-ctx.Done():
			conn.Close()
			return nil, fmt.Errorf("no session with ZooKeeper at %v: %w", servers, ctx.Err())
		}
	}
	return &Session{conn: conn, closed: make(chan struct{})}, nil
}

// Close ends the session, which frees its locks.
func (s *Session) Close() {
	s.closing.Do(func() {
		close(s.closed)
		s.conn.Close()
	})
}
