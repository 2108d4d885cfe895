package stage8_queue

import (
	"time"

	"example.com/locklab/beyond/internal/fencing"
	"github.com/redis/go-redis/v9"
)

// shared starts both scripts. It names the keys, and defines hand_off, which gives
// the lock to the first waiter who is still alive and returns that waiter.
//
// The line is a list of tokens. The places are a hash that says, for each token,
// when its place expires. A hand-off gives the lock the time that the place has left.
const shared = fencing.NextFence + `
local lock, counter, line, places, token = KEYS[1], KEYS[2], KEYS[3], KEYS[4], ARGV[1]

local function now()
	local time = redis.call("TIME")
	return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function hand_off()
	-- Counted, because in a migrating slot a script may not touch a list that it has emptied.
	for _ = 1, redis.call("LLEN", line) do
		local waiter = redis.call("LPOP", line)
		local left = (redis.call("HGET", places, waiter) or 0) - now()
		redis.call("HDEL", places, waiter)
		if left > 0 then
			redis.call("SET", lock, waiter, "PX", left)
			if waiter ~= token then
				-- A token starts with its owner's channel. If PUBLISH is forbidden, the
				-- hand-off still stands, and the waiter finds out by asking.
				redis.pcall("PUBLISH", string.match(waiter, "^[^/]*"), waiter .. " " .. next_fence(counter))
			end
			return waiter
		end
	end
end
`

// acquire returns a fencing number, as text, if the lock is now the caller's. If not,
// it returns the newest number and the milliseconds after which to ask again.
var acquire = redis.NewScript(shared + `
local holder = redis.call("EXISTS", lock, line) > 0 and (redis.call("GET", lock) or hand_off())
if not holder or holder == token then
	local fence = next_fence(counter) -- first, because a script never rolls back
	redis.call("SET", lock, token, "PX", ARGV[2])
	return fence
end

local ttl = tonumber(ARGV[2])
local had_place = redis.call("HSET", places, token, now() + ttl) == 0
local ahead = had_place and redis.call("LPOS", line, token) or redis.call("RPUSH", line, token) - 1
for _, key in ipairs({line, places}) do
	if redis.call("PTTL", key) < ttl then
		redis.call("PEXPIRE", key, 2 * ttl)
	end
end

-- The first in line asks again just as the lock would expire.
local left = ahead == 0 and redis.call("PTTL", lock) or -1
return {redis.call("GET", counter) or 0, left < 0 and ttl or math.max(left, 1)}`)

// A ticket is what acquire returns.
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
var release = redis.NewScript(shared + fencing.Receipt + `
local holder = redis.call("GET", lock)
if holder ~= token then
	redis.call("HDEL", places, token)
	redis.call("LREM", line, 0, token)
	if not holder then hand_off() end
elseif not hand_off() then
	redis.call("DEL", lock)
end
return receipt(KEYS[5], ARGV[2], holder == token)`)
