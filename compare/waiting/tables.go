package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func table(header string, rows []string) string {
	rule := strings.Repeat("|---", strings.Count(header, "|")-1) + "|"
	return strings.Join(append([]string{header, rule}, rows...), "\n") + "\n"
}

// detail shows every contender of one race.
func detail(r race) string {
	var rows []string
	for _, o := range r.outcomes {
		rows = append(rows, fmt.Sprintf("| %s | %.0f | %s | %s | %s | %.3f | %d | %.1f |", o.name, o.Rate,
			millis(o.Wait(50)), millis(o.Wait(99)), millis(o.Wait(100)), o.Fairness(), o.Unfinished, o.commands))
	}
	return table("| lock | turns/s | median wait (ms) | p99 (ms) | longest (ms) | fairness | never ended | commands a turn |", rows)
}

// contended sets stage 8 beside the best peer for each figure, and the limit.
func contended(races []race) string {
	var rows []string
	for _, r := range races {
		if !r.contended() {
			continue
		}
		own, mutex, peers := r.outcomes[ours], r.outcomes[limit], r.outcomes[firstPeer:]
		quickest, fastest := slices.MinFunc(peers, byP99), slices.MaxFunc(peers, byRate)
		steadiest := slices.MinFunc(peers, byLongest)
		rows = append(rows, fmt.Sprintf("%s %s | %s (%s) | %s | %s | %.0f | %s | %s | %.3f / %.3f | %d / %d | %.2f |", r.cells(),
			millis(own.Wait(99)), ratio(quickest.Wait(99), own.Wait(99)), quickest.name,
			ratio(quickest.Wait(99), mutex.Wait(99)), ratio(steadiest.Wait(100), own.Wait(100)),
			own.Rate, ratio(own.Rate, fastest.Rate), ratio(own.Rate, mutex.Rate),
			own.Fairness(), quickest.Fairness(), own.Unfinished, quickest.Unfinished, own.commands))
	}
	return table(settingHeader+" p99 (ms) | p99 gain | the limit's gain | longest-wait gain | turns/s | × best peer | × limit |"+
		" fairness | never ended | commands |", rows)
}

// uncontended sets stage 8 beside the fastest peer.
func uncontended(races []race) string {
	var rows []string
	for _, r := range races {
		if r.contended() {
			continue
		}
		own, fastest := r.outcomes[ours], slices.MaxFunc(r.outcomes[firstPeer:], byRate)
		rows = append(rows, fmt.Sprintf("%s %.0f | %s (%s) | %.2f |", r.cells(),
			own.Rate, ratio(own.Rate, fastest.Rate), fastest.name, own.commands))
	}
	return table(settingHeader+" turns/s | × best peer | commands |", rows)
}

const settingHeader = "| clients | keys | hold | rest |"

func (s setting) cells() string {
	return fmt.Sprintf("| %d | %d | %v | %v |", s.clients, s.keys, s.hold, s.rest)
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()*1000) }

func ratio[T float64 | time.Duration](a, b T) string {
	if b == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.2f", float64(a)/float64(b))
}
