package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"

	"charm.land/lipgloss/v2/table"
	"example.com/locklab/compare/internal/markdown"
)

type report struct {
	settings
	versions string
	flush    time.Duration
	loads    []loadRow
	faults   []faultRow
}

func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s.\n%s/%s, %d cores. One flush to disk takes %s ms.\n",
		r.versions, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), millis(r.flush))
	for _, c := range r.contentions() {
		fmt.Fprintf(&out, "\n### %s contention\n\nClients: %d. Items: %d. Hold: %v. Measured for %v.\n\n%s\n",
			c.name, c.clients, c.items, r.hold, r.duration, r.loadTable(c))
	}
	fmt.Fprintf(&out, "\n### A holder is killed or stopped\n\nTime-out: %v.\n\n%s\n", r.timeout, r.faultTable())
	return out.String()
}

func (r *report) loadTable(c contention) *table.Table {
	t := markdown.Table("way", "fsync", "sales/s", "p50 wait, ms", "p99 wait, ms", "fairness", "tries a sale", "failed", "oversold")
	for _, row := range r.loads {
		if row.contention == c {
			t.Row(row.way, onOff(row.fsync), fmt.Sprintf("%.0f", row.Rate), millis(row.Wait(50)), millis(row.Wait(99)),
				fmt.Sprintf("%.2f", row.Fairness()), fmt.Sprintf("%.1f", float64(row.Runs)/float64(max(row.Completed, 1))),
				strconv.Itoa(row.Failed+row.Unfinished), strconv.Itoa(row.oversold))
		}
	}
	return t
}

func (r *report) faultTable() *table.Table {
	t := markdown.Table("way", "next holder after SIGKILL", "next holder after SIGSTOP", "the resumed holder", "oversold")
	for _, row := range r.faults {
		t.Row(row.way, r.handover(row.killed), r.handover(row.stopped), row.stopped.resumed.Story,
			strconv.Itoa(row.killed.oversold+row.stopped.oversold))
	}
	return t
}

func (r *report) handover(t trial) string {
	switch {
	case !t.entered:
		return fmt.Sprintf("none in %v", patience*r.timeout)
	case t.handover < 0:
		return "never waited"
	}
	return millis(t.handover) + " ms"
}

// millis keeps a decimal only where it matters.
func millis(d time.Duration) string {
	decimals := 0
	if d < 10*time.Millisecond {
		decimals = 1
	}
	return strconv.FormatFloat(d.Seconds()*1000, 'f', decimals, 64)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
