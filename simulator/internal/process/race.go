package process

// settleRace repeats a step that b has taken once, and picks the outcome that does
// the most: a renewal that slips out after its stop is likelier to do harm than
// one that does not. It also returns the twins that had that outcome.
func (l *Lab) settleRace(from *State, input Input, b *bubble, result outcome) (there []*bubble, best outcome, err error) {
	agreed, raced, how := 0, false, "it slept for different times"
	for runs := 1; ; runs++ {
		raced = raced || result.disagreed != "" || agreed > 0 && result.signature != best.signature
		switch {
		case result.disagreed != "":
			how = result.disagreed
			b.stop()
		case agreed > 0 && result.slept != best.slept: // that is jitter, not a race
			stopAll(append(there, b))
			return nil, outcome{}, divergence(false, how)
		case result.doesMoreThan(best):
			stopAll(there)
			there, best = []*bubble{b}, result
		case result.signature == best.signature && len(there) < runsToSeeRace:
			there = append(there, b)
		default:
			b.stop()
		}
		if result.disagreed == "" {
			agreed++
		}
		if runs == runsToSettleRace || runs >= runsToSeeRace && !raced {
			break
		}
		if b, result, err = l.run(from.config, from, input); err != nil {
			stopAll(there)
			return nil, outcome{}, err
		}
	}
	if agreed < 2 {
		stopAll(there)
		return nil, outcome{}, divergence(false, how)
	}
	return there, best, nil
}

func (o outcome) doesMoreThan(other outcome) bool {
	if len(o.signature) != len(other.signature) {
		return len(o.signature) > len(other.signature)
	}
	return o.signature > other.signature
}
