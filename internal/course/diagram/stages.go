package diagram

import "example.com/locklab/lock"

var (
	poll    = &Exit{"another holds it", "wait " + lock.RetryInterval.String(), Retry}
	done    = Step{Text: "return"}
	notOurs = &Exit{"not my token", "return ErrLost", Stop}
)

// flows is the only part of the diagrams that does not come from running a lock.
var flows = map[string][]Step{
	"stage1": {
		{Text: "SETNX lock 111", Exit: poll},
		{Text: "do the work", Exit: &Exit{"crash", "the key stays for ever", Flaw}},
		{Text: "DEL lock"},
		done,
	},
	"stage2": {
		{Text: "SETNX lock 111", Exit: poll},
		{Text: "the key has no TTL yet", Exit: &Exit{"crash", "the key stays for ever", Flaw}},
		{Text: "PEXPIRE lock ttl", New: true},
		{Text: "do the work", Exit: &Exit{"crash", "the TTL frees the lock", Stop}},
		{Text: "DEL lock"},
		done,
	},
	"stage3": {
		{Text: "SET lock 111 PX ttl NX", New: true, Exit: poll},
		{Text: "do the work", Exit: &Exit{"crash", "the TTL frees the lock", Stop}},
		{Text: "DEL lock", Exit: &Exit{"the TTL ran out first", "it deletes the next holder's lock", Flaw}},
		done,
	},
	"stage4": {
		{Text: "make a fresh token", New: true},
		{Text: "SET lock token PX ttl NX", Exit: poll},
		{Text: "do the work"},
		{Text: "GET lock and compare", New: true, Exit: notOurs},
		{Text: "DEL lock", Exit: &Exit{"the TTL ran out after the GET", "it deletes the next holder's lock", Flaw}},
		done,
	},
	"stage5": {
		{Text: "make a fresh token"},
		{Text: "SET lock token PX ttl NX", Exit: poll},
		{Text: "do the work", Exit: &Exit{"the TTL runs out", "a second holder starts work", Flaw}},
		{Text: "one script: compare, then DEL", New: true, Exit: notOurs},
		done,
	},
	"stage6": {
		{Text: "SET lock token PX ttl NX", Exit: poll},
		{Text: "the watchdog renews every third of the TTL", New: true, Exit: &Exit{"the lock is gone", "cancel the work's context", Stop}},
		{Text: "meanwhile, do the work", Exit: &Exit{"the whole process pauses", "it writes over the next holder's sale", Flaw}},
		{Text: "stop the watchdog", New: true},
		{Text: "one script: compare, then DEL", Exit: notOurs},
		done,
	},
	"stage7": {
		{Text: "one script: acquire the lock and a rising number", New: true, Exit: poll},
		{Text: "do the work, with the watchdog", Exit: &Exit{"the whole process pauses", "a second holder starts work", Flaw}},
		{Text: "show the number with each read and write", New: true, Exit: &Exit{"the stock has seen a higher one", "the stock refuses", Stop}},
		{Text: "one script: compare, DEL, leave a receipt", New: true, Exit: notOurs},
		done,
	},
	"stage8": {
		{Text: "one script: acquire the lock, or join the line", New: true, Exit: &Exit{"in line, no hand-off yet", "listen; in time, ask again", Retry}},
		{Text: "do the work, with the watchdog and the number", Exit: &Exit{"the whole process pauses", "a second holder starts work", Flaw}},
		{Text: "one script: compare, then hand the lock to the first in line", New: true, Exit: &Exit{"nobody waits", "DEL lock", Stop}},
		done,
	},
}
