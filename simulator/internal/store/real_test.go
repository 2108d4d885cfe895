package store

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator/internal/resp"
	"github.com/alicebob/miniredis/v2/proto"
	"github.com/stretchr/testify/require"
)

type realConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c realConn) send(t *testing.T, args ...string) {
	require.NoError(t, c.SetDeadline(time.Now().Add(10*time.Second)))
	require.NoError(t, proto.Write(c, args))
}

func (c realConn) receive(t *testing.T) string {
	reply, err := proto.Read(c.reader)
	require.NoError(t, err)
	return reply
}

func randomRequest(random *rand.Rand) [][]string {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	key, list, channel := pick("a", "b"), pick("l1", "l2"), pick("c/1", "c/2")
	requests := [][][]string{
		{{"SET", key, pick("x", "y")}}, {{"SET", key, "x", "NX"}}, {{"GET", key}}, {{"DEL", key}}, {{"PEXPIRE", key, "900000"}},
		{{"WATCH", key}}, {{"WATCH", key, list}}, {{"UNWATCH"}},
		{{"MULTI"}, {"GET", key}, {"BLPOP", list, "0"}, {"EXEC"}}, {{"MULTI"}, {"DEL", key}, {"EXEC"}}, {{"MULTI"}, {"DEL", key}, {"DISCARD"}},
		{{"RPUSH", list, "1", "2"}}, {{"BLPOP", list, "0"}}, {{"BLMOVE", "l1", "l2", "LEFT", "RIGHT", "0"}},
		{{"SUBSCRIBE", channel}}, {{"UNSUBSCRIBE", channel}}, {{"PSUBSCRIBE", "c*"}}, {{"PUNSUBSCRIBE"}}, {{"PUBSUB", "NUMSUB", channel}},
	}
	return requests[random.IntN(len(requests))]
}

// The connection's commands are the part of Redis that is not left to miniredis.
func TestSessionsBehaveAsOnARealServer(t *testing.T) {
	const clients = 5 // the first never subscribes or blocks, and publishes for the rest
	server := redistest.Start(t)
	admin := redistest.Client(t, server.Addr)
	var conns [clients]realConn
	for i := range conns {
		conn, err := net.Dial("tcp", server.Addr)
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		conns[i] = realConn{conn, bufio.NewReader(conn)}
		conns[i].send(t, "HELLO", "3")
		conns[i].receive(t)
	}
	redis, err := New()
	require.NoError(t, err)
	defer redis.Close()

	state, random := redis.Empty(), rand.New(rand.NewPCG(1, 0))
	for step := range 3000 {
		i, commands := random.IntN(clients), randomRequest(random)
		if i == 0 {
			commands = [][][]string{
				{{"PUBLISH", "c/1", "hello"}}, {{"RPUSH", "l1", "3"}}, {{"DEL", "l1", "l2"}},
				{{"EVAL", `return redis.call("PUBLISH", "c/2", "hello")`, "0"}},
			}[random.IntN(4)]
		}
		client := Client{Process: i, Session: 1}
		if session := state.Session(client); session != nil && session.blocked != nil {
			continue
		}
		result, err := redis.Execute(state, Request{Client: client, Commands: commands})
		require.NoError(t, err)
		state = result.State

		reply, where := "", fmt.Sprint("step ", step, ", client ", i, commands)
		for _, command := range commands {
			if conns[i].send(t, command...); result.Reply != "" {
				reply = conns[i].receive(t)
			}
		}
		require.Equal(t, resp.Format(reply), resp.Format(result.Reply), where)
		blocked := 0
		for _, session := range state.byClient {
			blocked += count(session.blocked != nil)
			for _, message := range session.Inbox {
				require.Equal(t, resp.Format(conns[session.Process].receive(t)), resp.Format(message), where)
				state = redis.Delivered(state, session.Client)
			}
		}
		for tries := 0; !strings.Contains(admin.Info(t.Context(), "clients").Val(), fmt.Sprintf("blocked_clients:%d\r", blocked)); tries++ {
			require.Less(t, tries, 10000, where)
		}
	}
}
