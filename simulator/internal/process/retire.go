package process

import "time"

// future is that of a process which only closes its sessions, one sleep after another.
type future struct {
	sessions uint64
	idle     time.Duration
	then     *State
}

// Retire is for a process that will get no more input. It tells whether that stays silent, and if so,
// rest can take its place: the first state seen that closes the same sessions at the same times.
// With no session left, rest is nil.
func (r *Runner) Retire(s *State) (rest *State, silent bool, err error) {
	if len(s.Requests) > 0 {
		return nil, false, nil
	}
	idle, err := r.Idle(s)
	if err != nil {
		return nil, false, err
	}
	f := future{sessions: s.Sessions, idle: idle}
	switch {
	case s.Sessions == 0:
		return nil, idle >= s.Config.Horizon(), nil
	case s.sleep.random() || len(s.woken) > 1 || s.Woken().Sessions >= s.Sessions:
		return nil, false, nil
	}
	if f.then, silent, err = r.Retire(s.Woken()); !silent {
		return nil, false, err
	}
	if r.retired[f] == nil {
		r.retired[f], s.Retired = s, true
	}
	return r.retired[f], true, nil
}
