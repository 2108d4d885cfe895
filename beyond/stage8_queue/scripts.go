package stage8_queue

import "example.com/locklab/beyond/internal/fencing"

// The line is a list of tokens. Each waiter also has a place: a key that holds
// its token, with a TTL. A hand-off renames the place to the lock, TTL and all.
// Places cannot be named in KEYS beforehand, but they share the line's slot.
const line = `
local line = KEYS[4]

local function place(waiter)
	return line .. ":" .. waiter
end

-- Gives the lock to the first waiter who is still alive, and returns that one.
local function hand_off()
	local waiter
	repeat
		waiter = redis.call("LPOP", line)
		if not waiter then return false end
	until redis.call("EXISTS", place(waiter)) == 1
	redis.call("RENAME", place(waiter), lock)
	if waiter ~= token then
		-- A token starts with its owner's channel. If PUBLISH is forbidden, the
		-- hand-off still stands, and the waiter finds out by asking.
		local channel = string.match(waiter, "^[^/]*")
		redis.pcall("PUBLISH", channel, string.format("%s %d", waiter, next_fence()))
	end
	return waiter
end
`

// take answers with the newest fencing number, and with the milliseconds after
// which to ask again. If those are 0, the lock and the number are the caller's.
var take = fencing.NewScript(line + `
local ttl = ARGV[2]
local holder = redis.call("GET", lock) or hand_off()
if not holder or holder == token then
	redis.call("SET", lock, token, "PX", ttl)
	return {next_fence(), 0}
end

local had_place = redis.call("SET", place(token), token, "PX", ttl, "GET")
if not (had_place and redis.call("LPOS", line, token)) then
	redis.call("RPUSH", line, token)
end
if redis.call("PTTL", line) < tonumber(ttl) then
	redis.call("PEXPIRE", line, ttl)
end

-- The first in line asks again just as the lock would expire.
local left = redis.call("LINDEX", line, 0) == token and redis.call("PTTL", lock) or -1
return {tonumber(redis.call("GET", counter) or 0), left < 0 and tonumber(ttl) or math.max(left, 1)}`)

// release passes the lock on, or takes a waiter who gave up out of the line.
var release = fencing.NewScript(line + `
local holder = redis.call("GET", lock)
if holder == token then
	if not hand_off() then redis.call("DEL", lock) end
	leave_receipt(ARGV[2])
	return 1
end

redis.call("DEL", place(token))
redis.call("LREM", line, 0, token)
if not holder then hand_off() end
return find_receipt(ARGV[2])`)
