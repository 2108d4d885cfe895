package simulator

import (
	"context"
	"errors"
	"time"

	"example.com/locklab/simulator/internal/process"
	"example.com/locklab/simulator/internal/store"
)

// lockKey is the name that every worker asks for.
const lockKey = "lock"

// model is what the simulator has learnt of one lock by running it.
type model struct {
	ctx     context.Context
	newLock NewLock
	ttl     time.Duration
	careful bool // the lock has races of its own; see process.Lab
	// sharingBlocks is set once two callers of one lock value were seen to wait for a mutex.
	sharingBlocks bool
	habits

	lab     *process.Lab
	starts  map[startKey]*process.State
	store   *store.Redis
	answers map[question]*answer
}

type startKey struct {
	callers int
	skew    time.Duration
}

// withModel calls use with a model of a lock. If the lock turns out to race with
// itself, it calls use a second time, with a slower model that copes.
func withModel(ctx context.Context, newLock NewLock, ttl time.Duration, use func(*model) error) error {
	if newLock == nil {
		return errors.New("there is no lock to run: newLock is nil")
	}
	attempt := func(careful bool) error {
		m := &model{ctx: ctx, newLock: newLock, ttl: ttl, careful: careful}
		defer m.close()
		if err := m.survey(); err != nil {
			return err
		}
		return use(m)
	}
	if err := attempt(false); !errors.Is(err, process.ErrRace) {
		return err
	}
	return attempt(true)
}

// forgetProcesses and newRedis each start one half of the model afresh.
func (m *model) forgetProcesses() {
	if m.lab != nil {
		m.lab.Close()
	}
	m.lab, m.starts = process.NewLab(m.ctx, m.careful), map[startKey]*process.State{}
}

func (m *model) newRedis() (err error) {
	if m.store != nil {
		m.store.Close()
	}
	m.answers = map[question]*answer{}
	m.store, err = store.New(m.lockKeys)
	return err
}

func (m *model) close() {
	m.lab.Close()
	m.store.Close()
}

// bytes estimates the memory that the model takes.
func (m *model) bytes() int { return m.lab.Bytes() + 500*len(m.answers) + m.store.Bytes() }

// start returns the first state of the process whose first worker is leader.
func (m *model) start(leader, callers int) (*process.State, error) {
	key := startKey{callers: callers}
	if m.readsClock { // or else all workers would make the same token
		key.skew = time.Duration(leader) * time.Microsecond
	}
	if m.starts[key] == nil {
		state, err := m.lab.Start(process.Config{NewLock: m.newLock, TTL: m.ttl, Key: lockKey, Callers: callers, Skew: key.skew})
		if err != nil {
			return nil, err
		}
		m.starts[key] = state
	}
	return m.starts[key], nil
}
