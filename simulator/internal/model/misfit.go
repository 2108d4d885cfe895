package model

import (
	"fmt"
	"strings"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/world"
)

// whyNot explains a move that is not allowed, and says what is.
func (s *State) whyNot(m world.Move) string {
	var possible []string
	for _, other := range s.Moves(Faultless, nil) {
		possible = append(possible, Word(other))
	}
	if possible == nil {
		return "the run is over by then"
	}
	return s.obstacle(m) + ". Faults aside, the next step can be " + strings.Join(possible, " or ")
}

func (s *State) obstacle(m world.Move) string {
	switch m.Kind {
	case world.Tick, world.Skip:
		return "time cannot pass yet: " + s.whoGoesFirst()
	case world.Sync:
		return "no replica has writes to catch up with"
	case world.Ahead, world.Behind:
		return "a clock can be set once: a worker's before its first step, and Redis's just after a failover"
	case world.Expire, world.Failover, world.Down:
		return s.serverObstacle(m)
	}
	return s.workerObstacle(m)
}

// whoGoesFirst names the workers that time waits for.
func (s *State) whoGoesFirst() string {
	deeds := map[monitor.Phase]string{monitor.Waiting: "try for the lock", monitor.Releasing: "go on with its release"}
	var due, overdue []string
	for i, k := range s.Monitor.Workers {
		steps := s.World.Steps(i, nil)
		if len(steps) == 0 {
			continue
		}
		deed, known := deeds[k.Phase]
		switch {
		case steps[0].Kind == world.WorkEnds:
			deed = "end its work"
		case steps[0].Kind == world.Arrival:
			deed = "call the lock"
		case !known || s.model.Scenario || steps[0].Kind != world.Command:
			deed = "take its next step"
		}
		if demand := WorkerName(i) + " must " + deed; s.World.Due(i) {
			due = append(due, demand)
		} else {
			overdue = append(overdue, demand)
		}
	}
	if due == nil {
		return strings.Join(overdue, " or ") + " first, because it has been held up for as long as the simulator allows"
	}
	return strings.Join(due, " and ") + " first"
}

func (s *State) serverObstacle(m world.Move) string {
	switch servers := s.World.Servers; {
	case servers == 1 && (m.Index > 0 || m.Kind == world.Down):
		return "the lock has only one server"
	case int(m.Index) >= servers:
		return fmt.Sprintf("the lock has only %d servers", servers)
	case s.World.Down(int(m.Index)):
		return "that server is down"
	case m.Kind == world.Expire:
		return "Redis has no lock with a TTL that could run out"
	}
	return "Redis has nothing that it could lose"
}

func (s *State) workerObstacle(m world.Move) string {
	i := int(m.Worker)
	k, name, steps := s.Monitor.Workers[i], WorkerName(i), len(s.World.Steps(i, nil))
	inWork := m.Kind == world.Slow || m.Kind == world.Linger || m.Kind == world.Panic
	switch {
	case k.Phase == monitor.Crashed:
		return name + " has crashed"
	case k.Phase == monitor.Returned:
		return name + " has already returned"
	case k.Phase == monitor.Absent:
		return name + " has not called the lock yet"
	case m.Kind == world.Sleep:
		return "a sleep cannot begin yet: " + s.whoGoesFirst()
	case m.Kind == world.Cancel:
		return name + " is already cancelled, or is blocked in Redis"
	case inWork && k.Phase != monitor.Working:
		return name + " is not in its work"
	case m.Kind == world.Linger && s.World.Work == 0:
		return "the work takes no time, unless the schedule starts with a word such as work100"
	case inWork || m.Kind == world.Pause && steps > 0:
		return name + " is already held up"
	case steps == 0:
		return name + " is waiting, and has nothing to do yet"
	case int(m.Index) >= steps:
		return fmt.Sprintf("%s has no step number %d to choose there", name, m.Index+1)
	}
	return name + "'s next step is no command that this fault can strike"
}
