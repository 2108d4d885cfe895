// Package redistest gives a test a real, private Redis server.
package redistest

import (
	"strconv"
	"testing"

	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator/live/redisserver"
	"github.com/redis/go-redis/v9"
)

// RequireIntegration skips a test that needs a real server, unless LOCKLAB_INTEGRATION=1.
func RequireIntegration(tb testing.TB) {
	tb.Helper()
	tier.Full.Require(tb)
}

// Start runs a server with these extra arguments until the test ends. It skips
// the test unless LOCKLAB_INTEGRATION=1; then a missing server is a failure.
func Start(tb testing.TB, args ...string) *redisserver.Server {
	tb.Helper()
	RequireIntegration(tb)
	server, err := redisserver.Start(tb.Context(), args...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Stop)
	return server
}

// ClusterNode is a server in Cluster mode that has no slots and knows no other node.
type ClusterNode struct {
	*redisserver.Server
	Bus int // the port on which nodes talk to each other
}

// StartClusterNode is Start for a node of a Cluster.
func StartClusterNode(tb testing.TB) ClusterNode {
	tb.Helper()
	RequireIntegration(tb)
	// The default, 10000 above the client port, may be taken or out of range.
	bus, err := redisserver.FreePort()
	if err != nil {
		tb.Fatal(err)
	}
	server := Start(tb, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(bus), "--cluster-announce-ip", redisserver.Host)
	return ClusterNode{server, bus}
}

// Client returns a client of the server at addr, closed when the test ends.
func Client(tb testing.TB, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	tb.Cleanup(func() { _ = client.Close() })
	return client
}
