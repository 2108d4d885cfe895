package stage8_queue

import (
	"time"

	"example.com/locklab/beyond/internal/fencing"
	"github.com/redis/go-redis/v9"
)

// handOff is a Lua function that gives the lock to the first waiter who is still
// alive, and returns that waiter.
//
// The line is a list of tokens. Each waiter also has a place: a key that holds
// its token, with a TTL. A hand-off renames the place to the lock, TTL and all.
// Places cannot be named in KEYS beforehand, but they share the line's slot.
const handOff = fencing.NextFence + `
local function hand_off(lock, counter, line, caller)
	local waiter
	repeat
		waiter = redis.call("LPOP", line)
		if not waiter then return false end
	until redis.pcall("RENAME", line .. ":" .. waiter, lock).ok
	if waiter ~= caller then
		-- A token starts with its owner's channel. If PUBLISH is forbidden, the
		-- hand-off still stands, and the waiter finds out by asking.
		redis.pcall("PUBLISH", string.match(waiter, "^[^/]*"), waiter .. " " .. next_fence(counter))
	end
	return waiter
end
`

// take returns a fencing number, as text, if the lock is now the caller's. If not,
// it returns the newest number and the milliseconds after which to ask again.
var take = redis.NewScript(handOff + `
local lock, counter, line, token, ttl = KEYS[1], KEYS[2], KEYS[3], ARGV[1], ARGV[2]
local holder = redis.call("EXISTS", lock, line) > 0
	and (redis.call("GET", lock) or hand_off(lock, counter, line, token))
if not holder or holder == token then
	local fence = next_fence(counter) -- first, because a script never rolls back
	redis.call("SET", lock, token, "PX", ttl)
	return fence
end

local had_place = redis.call("SET", line .. ":" .. token, token, "PX", ttl, "GET")
local ahead = had_place and redis.call("LPOS", line, token) or redis.call("RPUSH", line, token) - 1
ttl = tonumber(ttl)
if redis.call("PTTL", line) < ttl then
	redis.call("PEXPIRE", line, 2 * ttl)
end

-- The first in line asks again just as the lock would expire.
local left = ahead == 0 and redis.call("PTTL", lock) or -1
return {redis.call("GET", counter) or 0, left < 0 and ttl or math.max(left, 1)}`)

// A ticket is what take returns.
type ticket struct {
	granted  bool
	newest   int64 // fencing number; the caller's own if granted
	askAgain time.Duration
}

func parseTicket(reply *redis.Cmd) (ticket, error) {
	if _, granted := reply.Val().(string); granted {
		fence, err := reply.Int64()
		return ticket{granted: true, newest: fence}, err
	}
	pair, err := reply.Int64Slice()
	if err != nil {
		return ticket{}, err
	}
	return ticket{newest: pair[0], askAgain: time.Duration(pair[1]) * time.Millisecond}, nil
}

// release passes the lock on, or takes a waiter who gave up out of the line.
var release = redis.NewScript(handOff + fencing.Receipt + `
local lock, counter, line, token = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local holder = redis.call("GET", lock)
if holder ~= token then
	redis.call("DEL", line .. ":" .. token)
	redis.call("LREM", line, 0, token)
	if not holder then hand_off(lock, counter, line) end
elseif not hand_off(lock, counter, line) then
	redis.call("DEL", lock)
end
return receipt(KEYS[4], ARGV[2], holder == token)`)
