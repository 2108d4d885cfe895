package zookeeper

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
	"github.com/google/uuid"
)

// ticket is one caller's place in the queue for one key: a node such as
// /lock-KEY/UUID_0000000042. The lowest number holds the lock.
type ticket struct {
	conn    *zk.Conn
	queue   string // the parent of all tickets for this key
	prefix  string // our node's name, before ZooKeeper appends the number
	name    string // the whole name, once we know it
	session int64  // the session that the node lives and dies with
}

var (
	anyone        = zk.WorldACL(zk.PermAll)
	errTicketGone = errors.New("our node is gone: the session expired, or someone deleted it")
)

func newTicket(conn *zk.Conn, key string) *ticket {
	return &ticket{conn: conn, queue: "/lock-" + url.PathEscape(key), prefix: uuid.NewString() + "_"}
}

// enqueue joins the queue. The node is sequential, so ZooKeeper numbers it, and
// ephemeral, so it goes when our session does.
func (t *ticket) enqueue() error {
	for {
		node, err := t.conn.Create(path.Join(t.queue, t.prefix), nil, zk.FlagEphemeralSequential, anyone)
		if err == nil {
			t.name, t.session = path.Base(node), t.conn.SessionID()
		}
		if !errors.Is(err, zk.ErrNoNode) {
			return err
		}
		// The parent is a container: ZooKeeper removes it some time after its last child.
		_, err = t.conn.CreateContainer(t.queue, nil, zk.FlagContainer, anyone)
		if err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return err
		}
	}
}

// awaitTurn returns a fencing number once ours is the lowest ticket.
func (t *ticket) awaitTurn(ctx context.Context) (fence int64, err error) {
	for {
		names, queue, err := t.conn.Children(t.queue)
		if err != nil {
			return 0, err
		}
		slices.SortFunc(names, func(a, b string) int { return strings.Compare(number(a), number(b)) })
		place := slices.Index(names, t.name)
		if place < 0 {
			return 0, errTicketGone
		}
		if place == 0 {
			// The id of the queue's latest change. The ticket's number would not
			// do, because it starts again at 0 in a new container.
			return queue.Pzxid, nil
		}
		// Watch only the ticket ahead, so that a release wakes one waiter, not the herd.
		_, _, changed, err := t.conn.GetW(path.Join(t.queue, names[place-1]))
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil {
			return 0, err
		}
		select {
		case <-changed: // Look again: it may have given up, and others are still ahead.
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// number returns a ticket's number. It is padded with zeros, so it sorts as text.
func number(name string) string {
	_, digits, _ := strings.Cut(name, "_")
	return digits
}

// remove deletes our node, or returns zk.ErrNoNode if there is none.
func (t *ticket) remove() error {
	if t.name == "" {
		// A Create whose reply was lost may have made a node. The UUID finds it.
		// Sync first, because we may now be talking to a server that lags.
		if _, err := t.conn.Sync(t.queue); err != nil {
			return err
		}
		names, _, err := t.conn.Children(t.queue)
		if err != nil {
			return err
		}
		ours := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, t.prefix) })
		if ours < 0 {
			return zk.ErrNoNode
		}
		t.name = names[ours]
	}
	const anyVersion = -1
	return t.conn.Delete(path.Join(t.queue, t.name), anyVersion)
}
