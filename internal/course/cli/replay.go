package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render"
	"github.com/spf13/cobra"
)

// run is a trace, with the name of its lock.
type run struct {
	Lock string `json:"lock"`
	simulator.Trace
}

type comparison struct {
	run
	Against      run    `json:"against"`
	PartsAt      int    `json:"parts_at"` // 0 if the two never diverge
	OriginalThen string `json:"original_then,omitempty"`
	OtherThen    string `json:"other_then,omitempty"`
	Unplayed     []int  `json:"unplayed,omitempty"`
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay LOCK SCHEDULE",
		Short: "Run one schedule again, or play its story on another lock",
		Long: `Replay runs one schedule, as explore prints it, and tells the run as a timeline.
With --redis it plays it for real: each worker is a process, and the verdict comes from the server.`,
		Example: `  locklab replay stage1 v1-2w-A-crashA-run
  locklab replay stage4 v1-2w-A-A-A-expire-B-A --against stage5
  locklab replay stage4 v1-2w-A-A-A-B-pauseA-t-B-t-B-t-B-A --redis auto`,
		Args:              needs("a lock and a schedule", 2, math.MaxInt),
		ValidArgsFunction: a.completeLocks(1),
	}
	against := cmd.Flags().String("against", "", "also play the same story on this `lock`, and show where the runs diverge")
	completeFlag(cmd, "against", a.completeLock)
	address := addRedisFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := a.find(args[0])
		if err != nil {
			return err
		}
		schedule := strings.Join(args[1:], " ")
		switch {
		case cmd.Flags().Changed("against") && cmd.Flags().Changed("redis"):
			err = errors.New("--against runs only in the simulator: leave out either it or --redis")
		case cmd.Flags().Changed("against"):
			err = a.replayAgainst(cmd.Context(), l, *against, schedule)
		case cmd.Flags().Changed("redis"):
			err = a.replayLive(cmd.Context(), l, schedule, *address)
		default:
			err = a.replay(cmd.Context(), l, schedule)
		}
		return a.showMisfit(l, err)
	}
	return cmd
}

func (a *app) replay(ctx context.Context, l course.Lock, schedule string) error {
	trace, err := l.Replay(ctx, schedule)
	if err != nil {
		return err
	}
	return a.print(run{l.Name, trace}, func() string {
		return sections(a.heading(titleOf(l)), render.Timeline(trace, a.renderOptions()))
	})
}

func (a *app) replayAgainst(ctx context.Context, l course.Lock, otherName, schedule string) error {
	other, err := a.find(otherName)
	if err != nil {
		return err
	}
	if err := course.NeedLocks("--against", l, other); err != nil {
		return err
	}
	c, err := simulator.Compare(ctx, l.New, other.New, schedule)
	if err != nil {
		return err
	}
	result := comparison{run{l.Name, c.Original}, run{other.Name, c.Other}, c.PartsAt, c.OriginalThen, c.OtherThen, c.Unplayed}
	return a.print(result, func() string {
		return a.heading(titleOf(l)+" "+a.style.Glyph("┃", "|")+" "+titleOf(other)) +
			render.Comparison(c, l.Name, other.Name, a.renderOptions()) +
			a.suggest("One run proves little. Search them all:", "explore", other.Name)
	})
}

// showMisfit draws the steps that came before one that does not fit, and passes the error on.
func (a *app) showMisfit(l course.Lock, err error) error {
	var misfit *simulator.MisfitError
	if !errors.As(err, &misfit) || len(misfit.Before.Events) == 0 || a.json {
		return err
	}
	options := a.renderOptions()
	options.Unfinished = true
	_, written := fmt.Fprintln(a.stdout, a.heading(l.Name+": the steps so far")+render.Timeline(misfit.Before, options))
	return errors.Join(err, written)
}
