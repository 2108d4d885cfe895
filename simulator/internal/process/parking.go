package process

import (
	"slices"
	"time"
)

const maxParked = 384

func (l *Lab) startBubble(config *Config) *bubble {
	if len(l.bubbles) == cap(l.bubbles) {
		l.bubbles = slices.DeleteFunc(l.bubbles, (*bubble).isGone)
	}
	b := startBubble(*config, l.padding)
	l.bubbles = append(l.bubbles, b)
	return b
}

func (b *bubble) isGone() bool {
	select {
	case <-b.gone:
		return true
	default:
		return false
	}
}

// park keeps the twins that reached a state, so that its first successor needs
// one step and not a run from the start.
func (l *Lab) park(s *State, there []*bubble) {
	room := maxParked / len(there)
	s.parked = there
	l.parked = append(l.parked, s)
	if len(l.parked) < room+room/4 {
		return
	}
	l.parked = slices.DeleteFunc(l.parked, func(s *State) bool { return len(s.parked) == 0 })
	l.evict(max(0, len(l.parked)-room))
}

func (l *Lab) evict(oldest int) {
	for _, s := range l.parked[:oldest] {
		stopAll(s.parked)
		s.parked = nil
	}
	l.parked = slices.Delete(l.parked, 0, oldest)
}

func stopAll(bubbles []*bubble) {
	for _, b := range bubbles {
		b.stop()
	}
}

// abandon gives up a bubble that does not answer. Go cannot kill its goroutines.
func (l *Lab) abandon(b *bubble) {
	b.stop()
	l.bubbles = slices.DeleteFunc(l.bubbles, func(other *bubble) bool { return other == b })
}

// Close ends every running process and waits for its goroutines.
func (l *Lab) Close() {
	l.evict(len(l.parked))
	patience := time.NewTimer(SpinLimit)
	defer patience.Stop()
	for _, b := range l.bubbles {
		select {
		case <-b.gone:
		case <-patience.C:
			return
		}
	}
}
