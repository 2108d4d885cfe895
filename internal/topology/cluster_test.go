package topology

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/redisserver"
	"example.com/locklab/internal/redistest"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const slots = 16384

type node struct {
	*redis.Client
	id        string
	port, bus int
}

// A cluster is three primaries, each with a third of the slots.
type cluster [3]node

func startCluster(t *testing.T) (c cluster) {
	ctx := t.Context()
	for i := range c {
		// The default, 10000 above the client port, may be taken or out of range.
		bus, err := redisserver.FreePort()
		require.NoError(t, err)
		server := redistest.Start(t, "--cluster-enabled", "yes",
			"--cluster-port", strconv.Itoa(bus), "--cluster-announce-ip", redisserver.Host)
		client := redistest.Client(t, server.Addr)
		id, err := client.ClusterMyID(ctx).Result()
		require.NoError(t, err)
		c[i] = node{client, id, server.Port, bus}

		require.NoError(t, client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
		require.NoError(t, client.ClusterAddSlotsRange(ctx, i*slots/len(c), (i+1)*slots/len(c)-1).Err())
		for _, other := range c[:i] {
			require.NoError(t, client.Do(ctx, "cluster", "meet", redisserver.Host, other.port, other.bus).Err())
		}
	}
	for _, n := range c {
		eventually(t, "the cluster is up", func() bool {
			return strings.Contains(n.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	return c
}

func (c cluster) clients(t *testing.T) []redis.UniversalClient {
	return newClients(t, func() redis.UniversalClient {
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{c[0].Options().Addr}})
	})
}

// keyOn returns a key that the node serves.
func (n node) keyOn(t *testing.T, prefix string) string {
	for i := 0; ; i++ {
		key := prefix + strconv.Itoa(i)
		err := n.Exists(t.Context(), key).Err()
		if _, moved := redis.IsMovedError(err); !moved {
			require.NoError(t, err)
			return key
		}
	}
}

// move takes the key's slot from one node to another, as a resharding does.
func (c cluster) move(t *testing.T, key string, from, to node) {
	ctx := t.Context()
	slot, err := from.ClusterKeySlot(ctx, key).Result()
	require.NoError(t, err)
	require.NoError(t, to.Do(ctx, "cluster", "setslot", slot, "importing", from.id).Err())
	require.NoError(t, from.Do(ctx, "cluster", "setslot", slot, "migrating", to.id).Err())
	keys, err := from.ClusterGetKeysInSlot(ctx, int(slot), 100).Result()
	require.NoError(t, err)
	require.Contains(t, keys, key)
	for _, key := range keys {
		require.NoError(t, from.Migrate(ctx, redisserver.Host, strconv.Itoa(to.port), key, 0, patience).Err())
	}
	for _, n := range append([]node{to}, c[:]...) {
		require.NoError(t, n.Do(ctx, "cluster", "setslot", slot, "node", to.id).Err())
	}
	require.EqualValues(t, 1, to.Exists(ctx, key).Val())
}

func TestCluster(t *testing.T) {
	redistest.RequireIntegration(t)
	t.Parallel()
	c := startCluster(t)
	for _, s := range stages {
		t.Run(s.name, func(t *testing.T) {
			t.Run("excludes on every node", func(t *testing.T) {
				clients := c.clients(t)
				for _, n := range c {
					s.requireExclusion(t, clients, n.keyOn(t, s.name+":stock:"))
				}
			})

			// A script's keys must share a slot, and braces in a name decide the slot.
			t.Run("excludes whatever the name", func(t *testing.T) {
				clients := c.clients(t)
				for _, key := range []string{"{shop}:" + s.name, "{}" + s.name, "}" + s.name + "{"} {
					s.requireExclusion(t, clients, key)
				}
			})

			t.Run("is held while its slot moves", func(t *testing.T) {
				clients, key := c.clients(t), c[0].keyOn(t, s.name+":moving:")
				first := hold(t, s.newLock(clients[0], longTTL), key)
				waiter := ask(t, s.newLock(clients[1], longTTL), key)
				time.Sleep(100 * time.Millisecond) // Either order must work; this one is harder.
				c.move(t, key, c[0], c[1])
				s.requireHandOver(t, first, waiter)
			})

			if s.renews {
				t.Run("is renewed", func(t *testing.T) {
					clients, key := c.clients(t), c[2].keyOn(t, s.name+":slow:")
					const ttl = 4 * time.Second
					first := hold(t, s.newLock(clients[0], ttl), key)
					requireRenewal(t, c[2], key, time.Now().Add(ttl))
					require.NoError(t, first.release())
				})
			}
		})
	}
}
