package model

import (
	"strings"

	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
)

// Scripts is what is known of a subject's Lua.
type Scripts struct {
	lua    map[string]string        // by hash
	phases map[string]monitor.Phase // in which the survey saw each sent; Absent if in several
}

// Lua returns the text of the script that a command runs, if it is known.
func (s Scripts) Lua(command []string) string {
	switch {
	case !store.RunsScript(command):
		return ""
	case strings.HasPrefix(command[0], "EVALSHA"):
		return s.lua[strings.ToLower(command[1])]
	}
	return command[1]
}

// UsualPhase is the one phase in which a worker sends a script when little goes wrong, or else Absent.
func (s Scripts) UsualPhase(lua string) monitor.Phase { return s.phases[lua] }

// note is a Watcher.
func (s Scripts) note(e *observe.Event, m *monitor.Monitor, _ []monitor.Violation) {
	if e.Kind != observe.Ran {
		return
	}
	for _, command := range e.Call.Commands {
		lua, phase := s.Lua(command), m.Workers[e.Worker].Phase
		if usual, seen := s.phases[lua]; seen && usual != phase {
			phase = monitor.Absent
		}
		if lua != "" {
			s.phases[lua] = phase
		}
	}
}
