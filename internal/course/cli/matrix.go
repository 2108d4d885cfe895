package cli

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"example.com/locklab/internal/course"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/render/screen"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// matrix is the result of one search for each lock and each fault.
type matrix struct {
	Complete bool   `json:"complete"`
	Cells    []cell `json:"cells"`              // lock by lock
	LeftOut  string `json:"left_out,omitempty"` // why the learner's lock has no cells
	locks    []course.Lock
}

type cell struct {
	Lock     string               `json:"lock"`
	Fault    simulator.Fault      `json:"fault"`
	Broken   []simulator.Property `json:"broken"`
	Complete bool                 `json:"complete"`
	Stopped  string               `json:"stopped,omitempty"`
	Sampled  []simulator.Sampling `json:"sampled,omitempty"`
	Unstruck []simulator.Fault    `json:"unstruck,omitempty"`
	Notes    []string             `json:"notes,omitempty"`
	States   int                  `json:"states"`
	Bounds   simulator.Bounds     `json:"bounds"`
	Scenario bool                 `json:"scenario,omitempty"`
}

func (m matrix) row(l course.Lock) []cell {
	return slices.DeleteFunc(slices.Clone(m.Cells), func(c cell) bool { return c.Lock != l.Name })
}

func allComplete(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return !c.Complete })
}

func (a *app) matrixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "matrix [LOCK...]",
		Short: "Show which fault breaks which lock",
		Long:  "Matrix shows which fault breaks which lock: stages 1 to 8 and yours, or those named.",
		Example: `  locklab matrix
  locklab matrix stage5 take-by-script
  locklab matrix stage4 stage5 --workers 3 --faults basic`,
		ValidArgsFunction: a.completeLocks(math.MaxInt),
	}
	flags := addBoundsFlags(cmd, "all")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		locks, err := a.findLocks(args)
		if err != nil {
			return err
		}
		if locks == nil {
			locks = a.stages()
			a.warnIfEdited(locks...)
		}
		flags.suit(locks...)
		most := slices.MaxFunc(locks, func(a, b course.Lock) int { return a.Servers - b.Servers })
		bounds, err := flags.bounds(withNone(simulator.FaultsFor(most.Servers)))
		if err != nil {
			return err
		}
		m, err := a.searchMatrix(cmd.Context(), locks, bounds)
		if err != nil {
			return err
		}
		if m.LeftOut != "" {
			a.warnOfMine("It cannot be judged: " + m.LeftOut)
		}
		return a.print(m, func() string {
			return sections(a.matrixTable(m), a.matrixLegend(m), a.matrixBounds(m), a.suggestCell(m))
		})
	}
	return cmd
}

// searchMatrix leaves out the learner's lock if that would cost the others their rows.
func (a *app) searchMatrix(ctx context.Context, locks []course.Lock, bounds simulator.Bounds) (matrix, error) {
	var finished atomic.Int64
	defer a.showProgress(func() string {
		return fmt.Sprintf("Searching: %d of %s done", finished.Load(), screen.Count(len(locks), "lock"))
	})()
	rows, errs := make([][]cell, len(locks)), make([]error, len(locks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0)) // each search may take its whole memory budget
	for i, l := range locks {
		group.Go(func() error {
			defer finished.Add(1)
			if l.Group != course.Own || len(locks) == 1 {
				rows[i], errs[i] = searchRow(ctx, l, bounds)
				return errs[i]
			}
			if errs[i] = a.tryApart(ctx); errs[i] == nil {
				rows[i], errs[i] = searchRow(ctx, l, bounds)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		if !slices.Contains(errs, nil) {
			return matrix{}, err // bad bounds are no lock's fault
		}
		return matrix{}, fmt.Errorf("%s: %w", locks[slices.Index(errs, err)].Name, err)
	}
	m := matrix{Cells: slices.Concat(rows...)}
	m.Complete = allComplete(m.Cells)
	for i, l := range locks {
		if errs[i] != nil {
			m.LeftOut = errs[i].Error()
		} else {
			m.locks = append(m.locks, l)
		}
	}
	return m, nil
}

func searchRow(ctx context.Context, l course.Lock, bounds simulator.Bounds) (row []cell, err error) {
	if l.Servers == 0 { // it may stand beside a lock that has several
		bounds.Servers = 0
	}
	reports, err := l.Matrix(ctx, bounds)
	for _, r := range reports {
		row = append(row, cell{l.Name, r.Bounds.Faults[0], r.Broken(), r.Complete, r.Stopped, r.Sampled, r.Unstruck, r.Notes, r.States, r.Bounds, l.Scenario != nil})
	}
	return row, err
}

// suggestCell gives the command that tells the story of the last cell in which something broke.
func (a *app) suggestCell(m matrix) string {
	for _, c := range slices.Backward(m.Cells) {
		if len(c.Broken) > 0 {
			if c.Bounds.Servers == 0 {
				a.forget("servers")
			}
			return a.suggest("Any cell's story, such as:", "explore", c.Lock, "--faults", string(c.Fault))
		}
	}
	return ""
}
