package store

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"

	"example.com/locklab/simulator/internal/resp"
)

// NoScript is the reply to the hash of a script that Redis has not seen.
const NoScript = "-NOSCRIPT No matching script. Please use EVAL.\r\n"

// RunsScript tells whether a command is an EVAL of any kind.
func RunsScript(command []string) bool {
	return len(command) > 2 && strings.HasPrefix(command[0], "EVAL")
}

// scriptCommand keeps the script cache in the State, where a failover can lose it.
func (x *execution) scriptCommand(args []string) (reply string, handled bool) {
	if len(args) < 2 {
		return "", false
	}
	switch name := args[0]; {
	case len(args) > 2 && (name == "EVAL" || name == "EVAL_RO"):
		x.cache(args[1])
		return x.eval(args[1], args[2:], name == "EVAL_RO"), true
	case len(args) > 2 && (name == "EVALSHA" || name == "EVALSHA_RO"):
		hash := strings.ToLower(args[1])
		if !slices.Contains(x.next.scripts, hash) {
			return NoScript, true
		}
		return x.eval(x.redis.sources[hash], args[2:], name == "EVALSHA_RO"), true
	case name == "SCRIPT" && strings.EqualFold(args[1], "load") && len(args) == 3:
		x.cache(args[2])
	case name == "SCRIPT" && strings.EqualFold(args[1], "flush"):
		x.next.scripts = nil
	case name == "SCRIPT" && strings.EqualFold(args[1], "exists"):
		var known []string
		for _, hash := range args[2:] {
			known = append(known, resp.Int(count(slices.Contains(x.next.scripts, hash))))
		}
		return resp.Array(known...), true
	}
	return "", false
}

func (x *execution) cache(source string) {
	hash := hashOf(source)
	x.redis.sources[hash] = source
	if at, ok := slices.BinarySearch(x.next.scripts, hash); !ok {
		x.next.scripts = slices.Insert(slices.Clone(x.next.scripts), at, hash)
	}
}

func hashOf(source string) string {
	sum := sha1.Sum([]byte(source))
	return hex.EncodeToString(sum[:])
}

func (x *execution) eval(source string, args []string, readOnly bool) (reply string) {
	var err error
	if x.redis.lua == nil {
		x.redis.lua, err = newInterpreter()
	}
	if err == nil {
		reply, err = x.redis.lua.eval(source, args, func(args []string) string { return x.fromScript(args, readOnly) })
	}
	x.fail(err)
	return reply
}

var notInScripts = strings.Fields(`AUTH CLIENT DISCARD EVAL EVALSHA EVALSHA_RO EVAL_RO EXEC HELLO MULTI
	PSUBSCRIBE PUNSUBSCRIBE QUIT SCRIPT SSUBSCRIBE SUBSCRIBE SUNSUBSCRIBE UNSUBSCRIBE UNWATCH WATCH`)

// fromScript runs a command of a script, which gets its replies in RESP2.
func (x *execution) fromScript(args []string, readOnly bool) string {
	engine := x.redis.engine
	args[0] = strings.ToUpper(args[0])
	switch server := engine.mini.Server(); {
	case slices.Contains(notInScripts, args[0]):
		return resp.Error("ERR This Redis command is not allowed from script")
	case readOnly && server.IsRegisteredCommand(args[0]) && !server.IsReadOnlyCommand(args[0]):
		return resp.Error("ERR Write commands are not allowed from read-only scripts.")
	}
	engine.peer.Resp3 = false
	defer func() { engine.peer.Resp3 = true }()
	return x.dataCommand(args, false)
}
