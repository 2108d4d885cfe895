package story

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
	"example.com/locklab/simulator/internal/observe"
	"example.com/locklab/simulator/internal/store"
	"example.com/locklab/simulator/trace"
)

// explain says in one sentence what went wrong.
func (s *Story) explain(v monitor.Violation, e *observe.Event, m *monitor.Monitor) string {
	culprit, victim := model.WorkerName(v.Culprit), model.WorkerName(v.Victim)
	switch v.Property {
	case trace.ForeignUnlock:
		return fmt.Sprintf("%s removed the lock that %s had taken%s.", culprit, victim, s.afterLoss(v.Culprit, m))
	case trace.ForeignRenew:
		return fmt.Sprintf("%s reset the TTL of the lock that %s had taken%s.", culprit, victim, s.afterLoss(v.Culprit, m))
	case trace.Overlap:
		if v.Unexcused {
			return fmt.Sprintf("%s started work without the lock, while %s had it and was working.", culprit, victim)
		}
		return fmt.Sprintf("%s started work while %s was still working%s.", culprit, victim, cmp.Or(s.afterLoss(v.Victim, m), s.afterLoss(v.Culprit, m)))
	case trace.LostUpdate:
		return fmt.Sprintf("%s wrote a stock of %d from the %d that it had read before another sale: the shop oversold.",
			culprit, m.Stock.Left, m.Workers[v.Culprit].Sale.Read)
	case trace.Stall:
		return fmt.Sprintf("%s waited %v although nobody was working%s.", victim, m.Unused, whyUnused(v.Culprit, m))
	case trace.Invariant:
		if v.Culprit == observe.Nobody {
			return errorText(e)
		}
		if m.Owns(v.Culprit) {
			return fmt.Sprintf("%s had lost its lock, and acquired it again without warning its work. Another could have had it in between.", culprit)
		}
		return fmt.Sprintf("%s's lease had ended, and its work had not been told.", culprit)
	}
	if m.Scenario {
		return fmt.Sprintf("%s can never return: %v passed, and no worker finished.%s", victim, m.Unused, whoHolds(e.Keys, m))
	}
	return fmt.Sprintf("%s can never get the lock: %s.", victim, whyStuck(e.Keys, m))
}

func whoHolds(keys []store.Key, m *monitor.Monitor) (text string) {
	for _, key := range Keys(keys, m) {
		if key.Owner != "" {
			text += fmt.Sprintf(" %s holds the key %q.", key.Owner, key.Name)
		}
	}
	return text
}

func (s *Story) afterLoss(worker int, m *monitor.Monitor) string {
	expired := "own lock had expired"
	if p := s.Profile; p.ShortTTL > 0 {
		expired += fmt.Sprintf(": the lock sends a TTL of %v, although it was given %v", p.ShortTTL, p.TTL)
	}
	if m.Servers > 1 && m.Workers[worker].Lost != 0 {
		return fmt.Sprintf(", after %s had lost its majority", model.WorkerName(worker))
	}
	how := map[monitor.Loss]string{monitor.Expired: expired, monitor.FailedOver: "own lock was lost in the failover", monitor.Removed: "lock was gone"}[m.Workers[worker].Lost]
	if how == "" {
		return ""
	}
	return fmt.Sprintf(", after %s's %s", model.WorkerName(worker), how)
}

func whyUnused(owner int, m *monitor.Monitor) string {
	switch {
	case owner == observe.Nobody:
		return ", and nobody had crashed or stopped"
	case m.Workers[owner].Phase == monitor.Returned:
		return fmt.Sprintf(": %s had returned, and its key was left behind", model.WorkerName(owner))
	}
	return fmt.Sprintf(": the key was %s's, but %[1]s did not use it", model.WorkerName(owner))
}

func whyStuck(keys []store.Key, m *monitor.Monitor) string {
	at := slices.IndexFunc(keys, func(k store.Key) bool { return m.LockKeys.Has(k.Name) })
	if at < 0 {
		return fmt.Sprintf("nobody is working, yet nothing let it in for %v", m.Unused)
	}
	trouble := "has no TTL"
	if keys[at].TTL > 0 {
		trouble = "has a TTL that keeps being renewed"
	}
	switch owner := m.Owner(keys[at].Name); {
	case owner == observe.Nobody:
	case m.Workers[owner].Phase == monitor.Crashed:
		return fmt.Sprintf("%s crashed, and the key that it left %s", model.WorkerName(owner), trouble)
	case m.Workers[owner].Phase == monitor.Returned:
		return fmt.Sprintf("%s has gone, and the key that it left %s", model.WorkerName(owner), trouble)
	}
	return "nobody is working, but the key is still there and " + trouble
}
