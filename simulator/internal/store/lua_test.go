package store

import (
	"bufio"
	"net"
	"testing"

	"example.com/locklab/internal/testkit/redistest"
	"example.com/locklab/simulator/internal/resp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripts run in order, each with the key k and the argument 7. Of an error, only a part is given.
var scripts = []struct{ source, want string }{
	{`return {KEYS[1], ARGV[1], #KEYS, #ARGV, 3.9, -3.9, true, false, {"in"}, nil, "cut"}`, "[k 7 1 1 3 -3 1 nil [in]]"},
	{`local nothing`, "nil"},
	{`return redis.call("GET", KEYS[1]) == false`, "1"},
	{`return redis.call("set", KEYS[1], 1700000000000001).ok`, "OK"},
	{`return redis.call("MGET", KEYS[1], "none")`, "[1700000000000001 nil]"},
	{`return redis.call("HSET", "h", "f", 0.5) + #redis.call("HGETALL", "h")`, "3"},
	{`redis.call("ZADD", "z", 1.5, "m") return {type(redis.call("ZSCORE", "z", "m")), redis.call("ZRANGE", "z", 0, 0, "WITHSCORES")}`, "[string [m 1.5]]"},
	{`return redis.call("LPOP", "none", 2) == false`, "1"},
	{`return redis.pcall("LPOP", KEYS[1]).err:sub(1, 9)`, "WRONGTYPE"},
	{`redis.call("SET", KEYS[1], "stays") return redis.call("EXPIRE", KEYS[1], 0.5)`, "ERR value is not an integer"},
	{`return redis.call("GET", KEYS[1])`, "stays"},
	{`local ok, why = pcall(redis.call, "LPOP", KEYS[1]) return {ok, why:sub(1, 9), pcall(unpack, {1, 2})}`, "[nil WRONGTYPE 1 1 2]"},
	{`local function deeper() return 1 + deeper() end return deeper()`, "stack overflow"},
	{`return redis.call("GET", KEYS[0])`, "arguments must be strings or integers"},
	{`return redis.call()`, "ERR Please specify at least one argument"},
	{`return redis.call("MULTI")`, "command is not allowed from script"},
	{`return 1 != 2`, "ERR Error compiling script"},
	{`return missing`, "ERR user_script:1: Script attempted to access nonexistent global variable 'missing'"},
	{`error("mine")`, "ERR user_script:1: mine"},
	{`return redis.error_reply("BUSY for now")`, "BUSY for now"},
	{`return redis.error_reply("short")`, "ERR short"},
	{`return redis.status_reply("FINE")`, "FINE"},
	{`return {redis.sha1hex(""):sub(1, 8), cjson.decode(cjson.encode({a = ARGV[1]})).a, unpack(ARGV)}`, "[da39a3ee 7 7]"},
	{`redis.replicate_commands() redis.log(redis.LOG_DEBUG, "x") return math.max(1, tonumber(ARGV[1]))`, "7"},
	{`return {(rawget(_G, "server") or rawget(_G, "redis")).call("PING"), rawget(_G, "none") == nil, rawget(ARGV, 1)}`, "[PONG 1 7]"},
	// One Lua state serves every script, so none may leave anything in it.
	{`left = 1`, "ERR user_script:1: "},
	{`_G.left = 1`, "ERR user_script:1: "},
	{`tonumber = nil`, "ERR user_script:1: "},
	{`string.rep = nil`, "ERR user_script:1: Attempt to modify a readonly table"},
	{`KEYS[1] = "other"`, "nil"},
	{`return {string.rep(KEYS[1], tonumber("2")), pcall(function() return left end) == false}`, "[kk 1]"},
}

func assertScripts(t *testing.T, eval func(args ...string) string) {
	for _, script := range scripts {
		reply := eval("EVAL", script.source, "1", "k", "7")
		if got := resp.Format(reply); reply[0] == '-' {
			assert.Contains(t, got, script.want, script.source)
		} else {
			assert.Equal(t, script.want, got, script.source)
		}
	}
	assert.Contains(t, eval("EVAL_RO", `return redis.call("DEL", "k")`, "0"), "-ERR Write commands are not allowed from read-only scripts")
	assert.Contains(t, eval("EVAL", "return 1", "2", "k"), "-ERR Number of keys")
}

func TestScripts(t *testing.T) {
	redis, err := New()
	require.NoError(t, err)
	defer redis.Close()
	state := redis.Empty()
	assertScripts(t, func(args ...string) string {
		result, err := redis.Execute(state, Request{Commands: [][]string{args}})
		require.NoError(t, err)
		state = result.State
		return result.Reply
	})
}

func TestScriptsOnARealServer(t *testing.T) {
	conn, err := net.Dial("tcp", redistest.Start(t).Addr)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	server := realConn{conn, bufio.NewReader(conn)}
	assertScripts(t, func(args ...string) string {
		server.send(t, args...)
		return server.receive(t)
	})
}
