package site

import (
	"time"

	"example.com/locklab/beyond/redlock"
	"example.com/locklab/internal/course"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"github.com/redis/go-redis/v9"
)

// level is what the playground offers on one stage. Whether a challenge can be
// won, and how, is not written here: solve reads it from the graph.
type level struct {
	tab        string
	maxFaults  int
	faults     []simulator.Fault
	challenges []challenge
	// steady is charted in place of a lock that sleeps for random times. See steady.go.
	steady simulator.NewLock
}

func (l level) bounds() simulator.Bounds {
	return simulator.Bounds{Workers: 2, MaxFaults: l.maxFaults, Faults: l.faults}
}

const (
	deleteTheirs = "Make A delete B’s lock"
	oversell     = "Oversell the shop"
	overlap      = "Get both workers into the work at once"
)

func levelOf(stage string) level {
	if stage == redlockName {
		return redlockLevel()
	}
	basic := simulator.BasicFaults()
	// A TTL that runs out on demand would beat any watchdog, and teach nothing.
	watched := []simulator.Fault{simulator.Crash, simulator.Slow, simulator.Pause}

	// A second fault lets a learner make the work slow and then end its TTL. It
	// makes a graph up to ten times larger, so only the stages about that have it.
	l, written := map[string]level{
		"stage1": {tab: "SETNX", maxFaults: 1, faults: basic, challenges: []challenge{{
			Property: simulator.Deadlock, Goal: "Make B wait for ever",
			Setting: "SETNX lets one worker in, and DEL lets the next one follow. What could go wrong?",
			Hint:    "Only the holder deletes the key. Let A acquire the lock, crash it, let B try, and fast-forward.",
		}}},
		"stage2": {tab: "EXPIRE", maxFaults: 1, faults: basic, challenges: []challenge{{
			Property: simulator.Deadlock, Goal: "Make B wait for ever, in spite of the TTL",
			Setting: "The key now gets a TTL, so the lock of a crashed worker frees itself.",
			Hint:    "Acquiring the lock is two commands. Look at the key’s TTL after the first.",
		}}},
		"stage3": {tab: "Atomic", maxFaults: 2, faults: basic, challenges: []challenge{{
			Property: simulator.ForeignUnlock, Goal: deleteTheirs,
			Setting: "One command sets the key and its TTL, so no crash can leave the lock stuck.",
			Hint:    "DEL does not ask whose key it is. Let A’s TTL run out before A releases, and let B in.",
		}}},
		"stage4": {tab: "UUID", maxFaults: 2, faults: basic, challenges: []challenge{{
			Property: simulator.ForeignUnlock, Goal: deleteTheirs + ", in spite of the check",
			Setting: "Each worker signs the key with its own token, and checks it before the DEL.",
			Hint:    "The check and the DEL are two commands. Let A pass the check first. What can happen before its DEL?",
		}}},
		"stage5": {tab: "Lua", maxFaults: 2, faults: basic, challenges: []challenge{{
			Property: simulator.ForeignUnlock, Goal: deleteTheirs + ", if you can",
			Setting: "One Lua script checks the token and deletes the key.",
			Hint:    "Try what beat stage 4. Is there still a gap between the check and the DEL? When you have seen enough, press Solution.",
			WhyNot: "A script is one step: Redis runs nothing between its check and its DEL. " +
				"So B can acquire the lock only before the check, which then fails, or after the DEL.",
		}, {
			Property: simulator.LostUpdate, Goal: oversell,
			Setting: "Each worker sells one item, so the stock should fall by two. Make it fall by one.",
			Hint:    "The script guards the release, not the work. Let both workers read the stock before either writes it.",
		}}},
		"stage6": {tab: "Watchdog", maxFaults: 1, faults: watched, challenges: []challenge{{
			Property: simulator.LostUpdate, Goal: oversell + ", in spite of the watchdog",
			Setting: "A watchdog renews the TTL while the work runs. From here on, only time ends a TTL.",
			Hint:    "Slow work keeps its lock. But the watchdog lives in the same process as the work: what stops both?",
		}}},
		"stage7": {tab: "Fencing", maxFaults: 1, faults: watched, challenges: []challenge{{
			Property: simulator.LostUpdate, Goal: oversell + ", if you can",
			Setting: "Each grant has a rising number, and the stock refuses one lower than the highest it has seen.",
			Hint:    "Try what beat stage 6, and watch the late write. When you have seen enough, press Solution.",
			WhyNot: "The later holder has the higher number, and the stock notes it when that holder reads. " +
				"The stock checks and writes in one step, so the earlier holder’s write comes before that read, or is refused.",
		}, {
			Property: simulator.Overlap, Goal: overlap,
			Setting: "Fencing guards the stock. Does it keep a second worker out?",
			Hint:    "Pause A in the work, and let time pass until its TTL has run out.",
		}}},
		"stage8": {tab: "Queue", maxFaults: 1, faults: watched, challenges: []challenge{{
			Property: simulator.Overlap, Goal: overlap,
			Setting: "Waiters stand in line, and a release hands the lock to the first of them.",
			Hint:    "The line is fair, but the lock is still a lease. Pause the holder, and let time pass.",
		}}},
	}[stage]
	if !written {
		return openLevel(stage)
	}
	return l
}

const redlockName = "redlock"

func redlockLevel() level {
	return level{
		tab: "Redlock", maxFaults: 1, faults: []simulator.Fault{simulator.Expire, simulator.Failover, simulator.Down},
		challenges: []challenge{{
			Property: simulator.Overlap, Goal: "Break Redlock without touching a worker",
			Setting: "Two of three servers make the lock. Strike one server, and get both workers into the work at once.",
			Hint:    "Two majorities share a server, and it must say yes twice. Let A acquire S1 and S2, and make S2 forget. Who gets S3?",
		}},
		steady: simulator.OnServers(course.RedlockServers, func(servers []redis.UniversalClient, ttl time.Duration) lock.Func {
			return redlock.NewWithJitter(servers, ttl, 0)
		}),
	}
}

// openLevel is for a lock of which nothing is known, so it promises no win.
func openLevel(stage string) level {
	const (
		setting = "This lock may or may not allow it. Every move comes from its real code."
		giveUp  = " When you have seen enough, press Solution."
	)
	open := func(property simulator.Property, goal, hint string) challenge {
		return challenge{Property: property, Goal: goal + ", if you can", Setting: setting, Hint: hint + giveUp}
	}
	return level{tab: stage, maxFaults: 1, faults: simulator.BasicFaults(), challenges: []challenge{
		open(simulator.Overlap, overlap, "Let one worker in. Can the other get in before that work ends?"),
		open(simulator.LostUpdate, oversell, "Let both workers read the stock before either writes it."),
		open(simulator.ForeignUnlock, "Make one worker delete the other’s lock", "Let the lock change hands just before a release."),
		open(simulator.Deadlock, "Make a worker wait for ever", "Crash a worker after each of its commands in turn, and fast-forward."),
	}}
}
