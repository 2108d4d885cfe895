package simulator

import (
	"context"
	"errors"
	"slices"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/world"
)

// Aftermath shows why a foreign unlock matters. It returns the violation's run with one
// more worker, who calls the lock as that run ends and starts work beside the robbed holder.
// If no such worker gets in, and for any other property, it returns the run as it is.
func Aftermath(ctx context.Context, newLock NewLock, v Violation) (Trace, error) {
	schedule, err := model.ParseSchedule(v.Schedule)
	if err != nil || v.Property != ForeignUnlock || len(v.Trace.Events) == 0 || schedule.Late > 0 || schedule.Workers == WorkerLimit {
		return v.Trace, err
	}
	newcomer := schedule.Workers
	schedule.Workers++
	if end := v.Trace.Events[len(v.Trace.Events)-1].At; end > 0 {
		schedule.Late, schedule.Arrival = 1, end
	}
	run := v.Trace
	err = model.Subject{NewLock: newLock}.Playing(schedule).With(ctx, func(m *model.Model) error {
		s, err := m.Start(schedule.Setup, nil)
		for n := 0; err == nil && n < len(schedule.Moves); n++ {
			err = s.Play(n+1, schedule.Moves[n])
		}
		longer, step := schedule, world.Move{Kind: world.TakeStep, Worker: int16(newcomer)}
		for err == nil && s.World.Phase(newcomer) != world.Working && s.Allows(step) && len(longer.Moves) < StepLimit {
			longer.Moves, err = append(slices.Clip(longer.Moves), step), s.Apply(step)
		}
		if err == nil && s.World.Phase(newcomer) == world.Working && s.Broken&model.FailureOf(Overlap) != 0 {
			run, err = replay(m, longer)
		}
		return err
	})
	if errors.As(err, new(*MisfitError)) { // the newcomer's presence changed the run
		return v.Trace, nil
	}
	return run, err
}
