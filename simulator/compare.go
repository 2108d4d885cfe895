package simulator

import (
	"context"
	"slices"
	"time"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/search"
	"example.com/locklab/simulator/internal/story"
	"example.com/locklab/simulator/internal/world"
)

// Comparison is one story played on two locks.
type Comparison struct {
	Original Trace `json:"original"`
	// Other has a schedule of its own, because the locks may differ in their steps.
	// Its events carry the step numbers of Original, so that the two line up.
	Other Trace `json:"other"`
	// PartsAt is where the two diverge: the first step after which they differ in who has the
	// lock, whether it has a TTL, who is working, or what broke. It is 0 if they never do.
	PartsAt int `json:"parts_at"`
	// OriginalThen and OtherThen describe the two at that step.
	OriginalThen string `json:"original_then,omitempty"`
	OtherThen    string `json:"other_then,omitempty"`
	// Unplayed lists the steps whose fault found no place to strike the other lock.
	Unplayed []int `json:"unplayed,omitempty"`
}

// beat is what one step of a schedule meant, in terms that fit any lock.
type beat struct {
	world.Move
	step        world.StepKind
	before      world.Phase // of the worker
	moreDue     bool        // the worker has another step due afterwards
	entered     bool
	releaseLeft int // steps of a usual release that are still to come
	at          time.Duration
	after       story.Situation
}

// Compare replays a schedule on original, and plays the same story on other: the
// same workers acquire, work and release in the same order, under the same faults.
func Compare(ctx context.Context, original, other NewLock, scheduleText string) (Comparison, error) {
	schedule, err := model.ParseSchedule(scheduleText)
	if err != nil {
		return Comparison{}, err
	}
	var c Comparison
	var beats []beat
	err = model.Subject{NewLock: original}.Playing(schedule).With(ctx, func(m *model.Model) (err error) {
		if c.Original, err = replay(m, schedule); err == nil {
			beats, err = beatsOf(m, schedule)
		}
		return err
	})
	if err != nil {
		return Comparison{}, err
	}
	schedule.Servers = 0 // the other lock has its own number
	err = model.Subject{NewLock: other}.Playing(schedule).With(ctx, func(m *model.Model) error { return c.retell(m, schedule.Setup, beats) })
	return c, err
}

func beatsOf(m *model.Model, schedule model.Schedule) (beats []beat, err error) {
	s, err := m.Start(schedule.Setup, nil)
	released := make([]int, schedule.Workers)
	for n := 0; err == nil && n < len(schedule.Moves); n++ {
		b := beat{Move: schedule.Moves[n]}
		i := max(0, int(b.Worker))
		if b.before = s.World.Phase(i); b.Kind == world.TakeStep {
			if b.step = s.World.Steps(i, nil)[b.Index].Kind; b.before == world.Releasing && b.step != world.Landing {
				released[i]++
			}
		}
		err = s.Apply(b.Move)
		b.moreDue, b.entered, b.releaseLeft = s.World.Due(i), s.World.Phase(i) == world.Working, m.ReleaseSteps-released[i]
		b.at, b.after, b.Outcome = s.World.Now, story.SituationOf(s, s.Broken), 0
		beats = append(beats, b)
	}
	return beats, err
}

// retelling plays beats on another lock.
type retelling struct {
	*model.State
	releaseSteps int
	moves        []world.Move
	broken       search.Failures // in this beat
	err          error
}

func (c *Comparison) retell(m *model.Model, setup model.Setup, beats []beat) error {
	told := &story.Story{Profile: m.Profile}
	setup.Servers = m.Several()
	start, err := m.Start(setup, told.Tell)
	if err != nil {
		return err
	}
	r := retelling{State: start, releaseSteps: m.ReleaseSteps}
	c.PartsAt, c.Unplayed = 0, nil
	for n, b := range beats {
		told.BeginStep(n + 1)
		r.broken = 0
		faults := r.World.Faults
		if r.follow(b); r.err != nil {
			return r.err
		}
		if b.Kind.IsFault() && r.World.Faults == faults {
			c.Unplayed = append(c.Unplayed, n+1)
		}
		if here := story.SituationOf(r.State, r.broken); c.PartsAt == 0 && !here.Equal(b.after) {
			c.PartsAt, c.OriginalThen, c.OtherThen = n+1, b.after.String(), here.String()
		}
	}
	c.Other = told.Trace(model.Schedule{Setup: setup, Moves: r.moves})
	return r.Confirm()
}

// try makes a move if it has a place here.
func (r *retelling) try(m world.Move) bool {
	if r.err != nil || !r.Allows(m) {
		return false
	}
	r.err = r.Apply(m)
	r.moves, r.broken = append(r.moves, m), r.broken|r.Broken
	return true
}

// follow does what comes closest to a beat.
func (r *retelling) follow(b beat) {
	switch b.Kind {
	case world.TakeStep:
		r.followStep(b)
	case world.Tick:
		for moved := true; moved && r.World.Now < b.at; {
			if i := r.World.FirstDue(); i != observe.Nobody {
				moved = r.try(world.Move{Kind: world.TakeStep, Worker: int16(i)})
			} else {
				moved = r.try(model.TickMove)
			}
		}
	case world.Expire, world.Failover, world.Down:
		b.Index %= uint8(r.World.Servers)
		r.try(b.Move)
	default:
		r.try(b.Move)
	}
}

func (r *retelling) followStep(b beat) {
	i := int(b.Worker)
	take := func(kinds ...world.StepKind) bool {
		index := slices.IndexFunc(r.World.Steps(i, nil), func(s world.Step) bool { return slices.Contains(kinds, s.Kind) })
		return index >= 0 && r.try(world.Move{Kind: world.TakeStep, Index: uint8(index), Worker: b.Worker})
	}
	talk := func() bool { return take(world.Command, world.Message) }
	talkWhile := func(phase world.Phase) {
		for moved := true; moved && r.World.Phase(i) == phase; {
			moved = talk()
		}
	}
	// Of several steps that are alike, the beat's own comes first.
	if steps := r.World.Steps(i, nil); b.Index > 0 && int(b.Index) < len(steps) && steps[b.Index].Kind == b.step && r.World.Phase(i) == b.before {
		r.try(b.Move)
		return
	}
	switch here := r.World.Phase(i); {
	case b.step == world.WorkEnds:
		talkWhile(world.Waiting)
		take(b.step)
	case b.step == world.Arrival || b.step == world.Landing:
		take(b.step)
	case here != b.before:
	case here != world.Working && (b.entered || !b.moreDue):
		talkWhile(here)
	case here == world.Releasing && b.releaseLeft >= r.releaseSteps:
		// Releases line up at their last step, the one that removes the key.
	default:
		talk()
	}
}
