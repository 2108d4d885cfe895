package zookeeper_test

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy is an unreliable network between a client and the test's server.
type proxy struct {
	addr string
	// loseReply breaks the connection in place of passing on the next reply.
	loseReply atomic.Bool
	// down does so for all replies.
	down atomic.Bool
}

func newProxy(t *testing.T, serverAddr string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, serverAddr)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, serverAddr string) {
	defer func() { _ = client.Close() }()
	if p.down.Load() {
		return
	}
	server, err := net.Dial("tcp", serverAddr)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(server, client) }()
	for reply := make([]byte, 4096); ; {
		n, err := server.Read(reply)
		if err != nil || p.loseReply.Swap(false) || p.down.Load() {
			return
		}
		_, _ = client.Write(reply[:n])
	}
}
