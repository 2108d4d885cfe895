package site

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/locklab/internal/course"
	"example.com/locklab/internal/testkit/tier"
	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func eachStage(t *testing.T, check func(t *testing.T, d *data, s stage, newLock simulator.NewLock)) {
	d := &wholePage(t).Data
	for _, s := range d.Stages {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			l, err := course.Find(s.Name)
			require.NoError(t, err)
			check(t, d, s, l.New)
		})
	}
}

// Redlock is charted without its random sleeps, and replayed with them.
func TestRandomWalksReplayTheSame(t *testing.T) {
	tier.Slow.Require(t)
	eachStage(t, func(t *testing.T, d *data, s stage, newLock simulator.NewLock) {
		random := rand.New(rand.NewPCG(1, uint64(s.Number)))
		for range 15 {
			schedule, at := s.Game.Start, 0
			var events []event
			for edges := s.Game.Nodes[at].Edges; len(edges) > 0; edges = s.Game.Nodes[at].Edges {
				edge := edges[random.IntN(len(edges))]
				m := d.Moves.rows[edge.Move]
				if m.Fault != "" && random.IntN(3) > 0 {
					continue // or most walks would spend their faults at once
				}
				schedule, at = strings.Join(slices.Concat([]string{schedule}, m.Sleeps, []string{m.Step}), "-"), at+edge.Hop
				for _, index := range m.Events {
					events = append(events, d.Events.rows[index])
				}
				require.Equal(t, events[len(events)-1].Keys, d.Scenes.rows[s.Game.Nodes[at].Scene].Keys, schedule)
			}

			trace, err := simulator.Replay(t.Context(), newLock, schedule)
			require.NoError(t, err, schedule)
			var want, got []string
			for _, e := range foldWaits(0, trace.Events) {
				keys := []key{}
				for _, k := range e.Keys {
					keys = append(keys, key{k.Server, k.Name, k.Value, k.TTL.Milliseconds(), k.Lock, k.Owner})
				}
				want = append(want, fmt.Sprintln(e.At.Milliseconds(), e.Kind, e.Worker, e.Text, e.Reply, placeOf(e.Source), keys, e.Findings))
			}
			var clock int64
			for _, e := range events {
				clock += e.Lasts
				got = append(got, fmt.Sprintln(clock, e.Kind, e.Worker, e.Text, e.Reply, e.Place, d.Keys.rows[e.Keys], e.Findings))
			}
			require.Equal(t, want, got, schedule)
		}
	})
}

func TestChallengesAgreeWithASearch(t *testing.T) {
	eachStage(t, func(t *testing.T, _ *data, s stage, newLock simulator.NewLock) {
		bounds := levelOf(s.Name).bounds()
		bounds.Layout = simulator.Apart
		report, err := simulator.Explore(t.Context(), newLock, bounds)
		require.NoError(t, err)
		require.True(t, report.Complete)

		for _, c := range s.Game.Challenges {
			require.Equal(t, slices.Contains(report.Broken(), c.Property), c.Solution != nil, c.Goal)
			// The wording must not promise a win that the graph lacks.
			require.Equal(t, strings.HasSuffix(c.Goal, "if you can"), c.Solution == nil, c.Goal)
			require.Equal(t, c.WhyNot != "", c.Solution == nil, c.Goal)
			if c.Solution == nil {
				continue
			}
			trace, err := simulator.Replay(t.Context(), newLock, s.Game.Start+"-"+strings.Join(c.Solution, "-"))
			require.NoError(t, err)
			assert.Contains(t, trace.Broken, c.Property)

			found := report.Violations[slices.Index(report.Broken(), c.Property)]
			assert.LessOrEqual(t, strings.Count(trace.Schedule, "-"), strings.Count(found.Schedule, "-"),
				"%s is longer than %s", trace.Schedule, found.Schedule)
		}
	})
}

func TestEveryLineThatAWorkerRunsIsListed(t *testing.T) {
	eachStage(t, func(t *testing.T, d *data, s stage, _ simulator.NewLock) {
		listed := map[string]bool{"": true}
		for phase, excerpts := range s.Listing {
			assert.Contains(t, []string{"waiting", "working", "releasing"}, phase, "the script shows only these")
			for _, e := range excerpts {
				for line := e.From; line <= e.To; line++ {
					listed[fmt.Sprintf("%s:%d", e.File, line)] = true
				}
			}
		}
		for _, n := range s.Game.Nodes {
			for _, worker := range d.Scenes.rows[n.Scene].Workers {
				place := d.Activities.rows[worker].Place
				require.True(t, listed[place], place)
			}
		}
	})
}

func TestEveryMoveHasAButton(t *testing.T) {
	p := wholePage(t)
	buttons := matches(`data-step="([^"]*)`, rendered(t, p))
	for _, m := range p.Data.Moves.rows {
		require.Contains(t, buttons, m.Step)
	}
}
