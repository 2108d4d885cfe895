package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"example.com/locklab/compare/internal/markdown"
)

// report shows one race in full, and then stage 8's part in all of them.
func report(inFull race, races []race) string {
	text := fmt.Sprintf("%v:\n\n%s\n", inFull.setting, detail(inFull))
	if fought := slices.DeleteFunc(slices.Clone(races), race.alone); len(fought) > 0 {
		text += fmt.Sprintf("\nStage 8's waits under contention:\n\n%s\n", waits(fought))
	}
	return text + fmt.Sprintf("\nStage 8's rate:\n\n%s\n", rates(races))
}

func detail(r race) string {
	t := markdown.Table("lock", "turns/s", "median wait, ms", "p99, ms", "longest, ms", "fairness", "never ended", "commands")
	for _, o := range r.outcomes {
		t.Row(o.name, decimal(o.Rate, 0), millis(o.Wait(50)), millis(o.Wait(99)), millis(o.Wait(100)),
			decimal(o.Fairness(), 3), strconv.Itoa(o.Unfinished), decimal(o.commands, 1))
	}
	return t.String()
}

func waits(races []race) string {
	t := markdown.Table(settingHeader, "p99, ms", "best peer", "p99 gain", "the limit's gain", "longest-wait gain",
		"fairness", "never ended")
	for _, r := range races {
		own, peers := r.outcomes[ours], r.outcomes[firstPeer:]
		best := slices.MinFunc(peers, byP99)
		t.Row(r.cell(), millis(own.Wait(99)), best.name,
			ratio(best.Wait(99), own.Wait(99)), r.ofLimit(ratio(best.Wait(99), r.outcomes[limit].Wait(99))),
			ratio(slices.MinFunc(peers, byLongest).Wait(100), own.Wait(100)),
			decimal(own.Fairness(), 3), strconv.Itoa(own.Unfinished))
	}
	return t.String()
}

func rates(races []race) string {
	t := markdown.Table(settingHeader, "turns/s", "fastest peer", "its fairness", "× that peer", "× the limit", "commands")
	for _, r := range races {
		own, fastest := r.outcomes[ours], slices.MaxFunc(r.outcomes[firstPeer:], byRate)
		t.Row(r.cell(), decimal(own.Rate, 0), fastest.name, decimal(fastest.Fairness(), 2),
			ratio(own.Rate, fastest.Rate), r.ofLimit(ratio(own.Rate, r.outcomes[limit].Rate)), decimal(own.commands, 2))
	}
	return t.String()
}

const settingHeader = "clients / keys / hold / rest"

func (s setting) cell() string {
	return fmt.Sprintf("%d / %d / %v / %v", s.clients, s.keys, s.hold, s.rest)
}

// ofLimit drops a ratio to sync.Mutex when there is no hold. It then runs in
// nanoseconds and forms no queue, so it is no yardstick for a lock over a network.
func (s setting) ofLimit(ratio string) string {
	if s.hold == 0 {
		return "n/a"
	}
	return ratio
}

func decimal(x float64, places int) string { return strconv.FormatFloat(x, 'f', places, 64) }

func millis(d time.Duration) string { return decimal(d.Seconds()*1000, 2) }

func ratio[T float64 | time.Duration](a, b T) string {
	if b == 0 {
		return "n/a"
	}
	return decimal(float64(a)/float64(b), 2)
}
