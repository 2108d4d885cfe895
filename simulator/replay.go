package simulator

import (
	"context"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/story"
)

// Replay runs one schedule, such as a Violation's, and stops where it ends.
// For a step that cannot happen, the error is a *MisfitError.
func Replay(ctx context.Context, newLock NewLock, schedule string) (Trace, error) {
	return replayText(ctx, model.Subject{NewLock: newLock}, schedule)
}

func replayText(ctx context.Context, subject model.Subject, text string) (t Trace, err error) {
	schedule, err := model.ParseSchedule(text)
	if err != nil {
		return Trace{}, err
	}
	err = subject.Playing(schedule).With(ctx, func(m *model.Model) (err error) {
		t, err = replay(m, schedule)
		return err
	})
	return t, err
}

func replay(m *model.Model, schedule model.Schedule) (Trace, error) {
	s, err := story.Replay(m, schedule)
	if err != nil {
		return Trace{}, err
	}
	return s.Trace(schedule), nil
}
