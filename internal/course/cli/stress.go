package cli

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
)

type stressResult struct {
	Lock string `json:"lock"`
	simulator.Tally
}

func (a *app) stressCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stress LOCK",
		Short: "Run many workers under random faults, and count what breaks",
		Long: `Stress runs many workers in a random order under random faults. In each round they all start at
once on an empty Redis, and each acquires the lock once. The same seed gives the same run.`,
		Example: `  locklab stress stage4
  locklab stress stage5 --workers 50 --rounds 20 --seed 7 --faults all
  locklab stress stage5 --work 200ms --ttl 2s`,
		Args:              needs("one lock", 1, 1),
		ValidArgsFunction: a.completeLocks(1),
	}
	var load simulator.Load
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&load.Workers, "workers", 8, fmt.Sprintf("workers in each round, 1 to %d", simulator.StressWorkerLimit))
	flags.IntVar(&load.Rounds, "rounds", 100, fmt.Sprintf("rounds, 1 to %d", simulator.RoundLimit))
	flags.Int64Var(&load.Seed, "seed", 1, "seed of the random choices")
	faults := addFaultsFlag(cmd, "basic, or crash with --work")
	addTTLFlag(cmd, &load.TTL)
	addServersFlag(cmd, &load.Servers)
	flags.DurationVar(&load.Work, "work", 0, "median time of the work, which has a long tail and does not depend on the TTL; it replaces the fault slow")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if load.Workers > simulator.WorkerLimit {
			a.forget("workers")
		}
		l, err := a.find(args[0])
		if err = cmp.Or(err, course.NeedLocks("stress", l)); err != nil {
			return err
		}
		usual := simulator.BasicFaults()
		if l.Servers > 1 {
			usual = append(usual, simulator.Down)
		}
		if load.Work > 0 && !flags.Changed("faults") {
			// A pause or an expiry outlasts any TTL, and would hide what the TTL changes.
			_ = flags.Set("faults", string(simulator.Crash)) // any list is accepted
		}
		load.Faults, err = faults.or(usual)
		if err = cmp.Or(err, refuseZeroTTL(load.TTL)); err != nil {
			return err
		}
		var rounds atomic.Int64
		load.Progress = func(n int) { rounds.Store(int64(n)) }
		stop := a.showProgress(func() string {
			return screen.Number(int(rounds.Load())) + " of " + screen.Count(load.Rounds, "round") + " done"
		})
		tally, err := simulator.Stress(cmd.Context(), l.New, load)
		stop()
		if err != nil {
			return err
		}
		for _, p := range simulator.LockProperties() {
			tally.Violations[p] += 0 // a count of none is reported too
		}
		return a.print(stressResult{l.Name, tally}, func() string { return a.tellTally(l, tally) })
	}
	return cmd
}

func (a *app) tellTally(l course.Lock, tally simulator.Tally) string {
	load := tally.Load
	injected := []string{}
	for _, fault := range load.Faults {
		if fault != simulator.None {
			injected = append(injected, screen.Number(tally.Injected[fault])+" "+string(fault))
		}
	}
	facts := fmt.Sprintf("%s of %s, TTL %v, seed %d: %s.", screen.Count(tally.Rounds, "round"),
		screen.Count(load.Workers, "worker"), load.TTL, load.Seed, screen.Count(tally.Acquisitions, "acquisition"))
	head := a.say(screen.Strong, titleOf(l)) + a.say(screen.Plain, facts) +
		a.style.Paragraph("Faults: ", screen.Plain, cmp.Or(screen.List(injected, "and"), "none")+".")
	if load.Work > 0 {
		head += a.say(screen.Plain, fmt.Sprintf("The time of the work is log-normal, with a median of %v: 1 in 100 takes over %v.", load.Work, 10*load.Work))
	}
	if load.Work > 0 && tally.Takeovers > 0 {
		head += a.say(screen.Plain, fmt.Sprintf("After a holder crashed in the work, the next got in %v later (the mean of %s).", tally.CrashWait, screen.Number(tally.Takeovers)))
	}

	var rows [][]string
	for _, p := range simulator.LockProperties() {
		ink := screen.Good
		if tally.Violations[p] > 0 {
			ink = screen.Bad
		}
		rows = append(rows, []string{a.style.Paint(ink, fmt.Sprintf("%7s", screen.Number(tally.Violations[p]))), string(p), p.Meaning()})
	}
	var foot string
	if !tally.Complete {
		foot = a.incomplete("Before the last of "+screen.Count(load.Rounds, "round")+", the run", "it was interrupted")
	}
	if tally.Violations[simulator.Deadlock] > 0 {
		foot += "A deadlock ends its round.\n"
	}
	return sections(head, a.columns(rows, 2), foot+a.suggest("A count of 0 proves nothing. To try every order:", "explore", l.Name))
}
