package grade

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"github.com/redis/go-redis/v9"
)

// A rule returns "", or a line on what is wrong with an event and then advice. before is what Redis held until then.
type rule func(e simulator.Event, before []simulator.Key) string

func redisAccepts(e simulator.Event, _ []simulator.Key) string {
	switch code, _, _ := strings.Cut(e.Reply, " "); {
	case code != "ERR" && code != "WRONGTYPE":
		return ""
	case strings.Contains(e.Reply, "not an integer"):
		return "Redis wants a whole number: " + e.Reply + "\nA TTL is m.TTL.Milliseconds(), and a counter needs a key of its own."
	case e.Script != "":
		return "the script fails: " + e.Reply + "\nLua writes ~= for \"not equal\", and closes an if with end. KEYS and ARGV count from 1, and hold what Run was given."
	}
	return "Redis refuses the command: " + e.Reply
}

func keepsItsTTL(e simulator.Event, before []simulator.Key) string {
	for _, key := range e.Keys {
		untouched := slices.ContainsFunc(before, func(k simulator.Key) bool { return k.Name == key.Name && k.TTL == key.TTL })
		// A counter may have any TTL, and the search shows what comes of having none.
		if e.Kind == simulator.EventCommand && (key.Lock || key.Name == lockKey) && !untouched && key.TTL != 0 && key.TTL != oddTTL {
			return fmt.Sprintf("the wrong TTL: the lock was given %v, but sets %v.\n%s", oddTTL, key.TTL, ttlAdvice(key.TTL))
		}
	}
	return ""
}

func ttlAdvice(set time.Duration) string {
	switch set {
	case time.Duration(oddTTL.Nanoseconds()) * time.Millisecond, time.Duration(oddTTL.Nanoseconds()) * time.Second:
		return "A time.Duration is sent as nanoseconds. Send m.TTL.Milliseconds() to PX or PEXPIRE."
	case time.Duration(oddTTL.Milliseconds()) * time.Second, oddTTL.Truncate(time.Second):
		return "EX and EXPIRE count whole seconds. PX and PEXPIRE count milliseconds."
	}
	return "Use m.TTL. With less, work that is in time loses its lock. With more, a crash blocks the others for longer."
}

func acquires(e simulator.Event, _ []simulator.Key) string {
	if e.Kind == simulator.EventReturn && e.Error != "" {
		return "the lock was free, yet acquiring it failed: " + e.Error + "\nCheck how the reply is read: SET with NX replies OK or nil, which is no Bool or Int." + nilAdvice(e)
	}
	return ""
}

func releases(e simulator.Event, _ []simulator.Key) string {
	if e.Kind == simulator.EventReturn && slices.ContainsFunc(e.Keys, func(k simulator.Key) bool { return k.Lock }) {
		return "the release leaves the caller's own lock in Redis.\nIt must find the token that was written, and delete the key."
	}
	return ""
}

func succeeds(e simulator.Event, _ []simulator.Key) string {
	if e.Kind == simulator.EventReturn && e.Error != "" {
		return "the release worked, yet the caller got an error.\nUnlock must return nil then, and a script 1." + nilAdvice(e)
	}
	return ""
}

func waits(e simulator.Event, _ []simulator.Key) string {
	if e.Kind == simulator.EventGiveUp {
		return "a worker that finds the lock held gives up, and never waits.\nA held lock is no error: return false (or the number 0) and nil." + nilAdvice(e)
	}
	return ""
}

func reportsTheLoss(e simulator.Event, _ []simulator.Key) string {
	if e.Kind == simulator.EventReturn && e.Worker == "A" && !returned(e, lock.ErrLost) {
		return "the lock was lost, yet the caller was not told so.\nUnlock must return lock.ErrLost then, and a script 0." + nilAdvice(e)
	}
	return ""
}

func nilAdvice(e simulator.Event) string {
	if returned(e, redis.Nil) {
		return "\ngo-redis turns a nil reply into the error redis.Nil. A script replies nil if it returns false, or nothing."
	}
	return ""
}

// returned stands in for errors.Is, because a trace keeps only the text of an error.
func returned(e simulator.Event, err error) bool { return strings.Contains(e.Error, err.Error()) }
