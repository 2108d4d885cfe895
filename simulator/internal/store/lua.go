package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/simulator/internal/resp"
	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	lua "github.com/yuin/gopher-lua"
)

// interpreter runs scripts. Like Redis, it keeps one Lua state and lets no script change it.
// miniredis builds a new one for each script, which takes ten times as long as the script.
type interpreter struct {
	state    *lua.LState
	globals  *lua.LTable
	compiled map[string]*lua.LFunction // by source
	abort    *time.Timer
	call     func(args []string) (reply string) // of the script that is running
}

// scriptLimit is the real time after which a script counts as endless. It is
// also when a real Redis starts to answer BUSY.
const scriptLimit = 5 * time.Second

var errEndless = fmt.Errorf("a script of the lock spins without end: it ran for %v", scriptLimit)

// prelude completes Redis's library, and returns the globals as scripts see them.
const prelude = `
local function nothing() end
redis.log, redis.set_repl, redis.setresp = nothing, nothing, nothing
redis.LOG_DEBUG, redis.LOG_VERBOSE, redis.LOG_NOTICE, redis.LOG_WARNING = 0, 1, 2, 3
function redis.replicate_commands() return true end
function redis.status_reply(text) return {ok = text} end
function redis.error_reply(text)
	text = text:gsub("^-", "")
	return {err = text:find(" ") and text or "ERR " .. text}
end
local protected = pcall
local function with_plain_error(ok, ...)
	if not ok and type((...)) == "table" and (...).err then return false, (...).err end
	return ok, ...
end
function pcall(...) return with_plain_error(protected(...)) end
server, os = redis, {clock = function() return 0 end}
dofile, loadfile, module, require = nil

local caller = 3 -- the level, as gopher-lua counts, whose line an error names
local contents_of, raw = {}, rawget
local function read_only(contents, complaint)
	local guard = setmetatable({}, {__index = contents, __newindex = function(_, name) error(complaint:format(name), caller) end})
	contents_of[guard] = contents
	return guard
end
function rawget(from, name) return raw(contents_of[from] or from, name) end -- how a script asks whether a global exists
for _, library in ipairs({"redis", "server", "cjson", "string", "table", "math", "coroutine", "os"}) do
	_G[library] = read_only(_G[library], "Attempt to modify a readonly table ('%s')")
end
setmetatable(_G, {__index = function(_, name) error("Script attempted to access nonexistent global variable '" .. name .. "'", caller) end})
_G = read_only(_G, "Script attempted to create global variable '%s'")
return _G`

func newInterpreter() (*interpreter, error) {
	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenCoroutine, lua.OpenTable, lua.OpenString, lua.OpenMath, luajson.Loader} {
		l.Push(l.NewFunction(open))
		l.Call(0, 1)
	}
	l.SetGlobal("cjson", l.Get(-1))
	in := &interpreter{state: l, compiled: map[string]*lua.LFunction{}}
	l.SetGlobal("redis", l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"call":    func(l *lua.LState) int { return in.command(l, true) },
		"pcall":   func(l *lua.LState) int { return in.command(l, false) },
		"sha1hex": func(l *lua.LState) int { l.Push(lua.LString(hashOf(l.ToString(1)))); return 1 },
	}))
	if err := l.DoString(prelude); err != nil {
		return nil, err
	}
	in.globals = l.CheckTable(-1)
	ctx, cancel := context.WithCancel(context.Background())
	l.SetContext(ctx)
	in.abort = time.AfterFunc(scriptLimit, cancel)
	in.abort.Stop()
	return in, nil
}

// eval is the command EVAL. Its arguments are the number of keys, the keys, and the rest.
func (in *interpreter) eval(source string, args []string, call func([]string) string) (reply string, err error) {
	keys, err := strconv.Atoi(args[0])
	if args = args[1:]; err != nil || keys < 0 || keys > len(args) {
		return resp.Error(fmt.Sprintf("ERR Number of keys must be an integer from 0 to %d", len(args))), nil
	}
	l := in.state
	if in.compiled[source] == nil {
		script, err := l.Load(strings.NewReader(source), "user_script")
		if err != nil {
			return resp.Error("ERR Error compiling script (new function): " + err.Error()), nil
		}
		script.Proto.IsVarArg &^= lua.VarArgNeedsArg // or each run would build a table that no script can see
		script.Env, in.compiled[source] = in.globals, script
	}
	l.G.Global.RawSetString("KEYS", in.list(args[:keys]))
	l.G.Global.RawSetString("ARGV", in.list(args[keys:]))
	l.SetTop(0)
	l.Push(in.compiled[source])

	in.call = call
	in.abort.Reset(scriptLimit)
	err = l.PCall(0, 1, nil)
	if in.abort.Stop(); l.Context().Err() != nil {
		return "", errEndless
	}
	if failure, ok := errors.AsType[*lua.ApiError](err); ok {
		if _, fromRedis := failure.Object.(*lua.LTable); fromRedis {
			return toReply(failure.Object, 0), nil
		}
		return resp.Error("ERR " + failure.Object.String()), nil
	}
	return toReply(l.Get(-1), 0), err
}

func (in *interpreter) list(texts []string) *lua.LTable {
	list := in.state.CreateTable(len(texts), 0)
	for _, text := range texts {
		list.Append(lua.LString(text))
	}
	return list
}

// command is redis.call, which raises an error reply, or redis.pcall, which returns it.
func (in *interpreter) command(l *lua.LState, raise bool) int {
	args := make([]string, l.GetTop())
	reply := ""
	for i := range args {
		if args[i] = l.ToString(i + 1); !lua.LVCanConvToString(l.Get(i + 1)) {
			reply = resp.Error("ERR Lua redis lib command arguments must be strings or integers")
		}
	}
	if len(args) == 0 {
		reply = resp.Error("ERR Please specify at least one argument for this redis lib call")
	} else if reply == "" {
		reply = in.call(args)
	}
	value, _ := fromReply(l, reply)
	if raise && reply[0] == '-' {
		l.Error(value, 0)
	}
	l.Push(value)
	return 1
}

// fromReply converts the first reply in data, which is in RESP2.
func fromReply(l *lua.LState, data string) (value lua.LValue, rest string) {
	e, rest, _ := resp.Next(data)
	number, _ := strconv.ParseInt(e.Text, 10, 64)
	switch {
	case e.Kind == '$':
		return lua.LString(e.Text), rest
	case e.Kind == ':':
		return lua.LNumber(number), rest
	case e.Kind == '+' || e.Kind == '-':
		table, field := l.CreateTable(0, 1), "ok"
		if e.Kind == '-' {
			field = "err"
		}
		table.RawSetString(field, lua.LString(e.Text))
		return table, rest
	case e.Kind == '*' && number >= 0:
		list := l.CreateTable(int(number), 0)
		for range number {
			value, rest = fromReply(l, rest)
			list.Append(value)
		}
		return list, rest
	}
	return lua.LFalse, rest
}

func toReply(value lua.LValue, depth int) string {
	const deepest = 100 // a table can hold itself
	switch value := value.(type) {
	case lua.LString:
		return resp.Bulk(string(value))
	case lua.LNumber:
		return resp.Int(int(value))
	case lua.LBool:
		if value {
			return resp.Int(1)
		}
	case *lua.LTable:
		if text, ok := value.RawGetString("err").(lua.LString); ok {
			return resp.Error(string(text))
		}
		if text, ok := value.RawGetString("ok").(lua.LString); ok {
			return resp.Status(string(text))
		}
		if depth == deepest {
			return resp.Error("ERR reached lua stack limit")
		}
		var items []string
		for i := 1; value.RawGetInt(i) != lua.LNil; i++ {
			items = append(items, toReply(value.RawGetInt(i), depth+1))
		}
		return resp.Array(items...)
	}
	return resp.Null
}
