local lock, counter, receipts, token = KEYS[1], KEYS[2], KEYS[3], ARGV[1]

-- A failover can lose the counter, or set it back. So no number is lower than
-- the server's clock, in microseconds. The counter covers for a clock that
-- stands still or steps back, and expires after an hour without a grant.
local function next_fence()
	local time = redis.call("TIME")
	local fence = math.max(time[1] * 1e6 + time[2], (redis.call("GET", counter) or 0) + 1)
	-- Left to itself, Lua would write 1.7e+15 and drop the last digits.
	redis.call("SET", counter, string.format("%d", fence), "PX", "3600000")
	return fence
end

-- A resent release finds its lock gone, and so does a holder whose lease ran
-- out. A receipt tells them apart. The last 10,000 are kept, until a minute
-- passes without a release.
local function leave_receipt(fence)
	if fence == "0" then return end
	if redis.call("LPUSH", receipts, fence) > 11000 then
		redis.call("LTRIM", receipts, 0, 9999)
	end
	redis.call("PEXPIRE", receipts, "60000")
end

local function find_receipt(fence)
	return fence ~= "0" and redis.call("LPOS", receipts, fence) and 1 or 0
end
