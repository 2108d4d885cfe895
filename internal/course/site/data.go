package site

import (
	"fmt"
	"path"
	"strings"
	"time"

	"example.com/locklab"
	"example.com/locklab/simulator"
)

// data is all that the script knows. Thousands of states share a few hundred
// events and scenes, so each is stored once and named by its index.
// Times are in milliseconds.
type data struct {
	Stages     []stage         `json:"stages"`
	TTL        int64           `json:"ttl"`
	Traces     table[trace]    `json:"traces"`
	Moves      table[move]     `json:"moves"`
	Scenes     table[scene]    `json:"scenes"`
	Activities table[activity] `json:"activities"`
	Events     table[event]    `json:"events"`
	Keys       table[[]key]    `json:"keys"`

	bounds []simulator.Bounds // of every cell
}

type stage struct {
	Name    string                `json:"name"`
	Package string                `json:"package"`
	Number  int                   `json:"number"` // 0 for a level that is no stage: it has no Cells or Diffs
	Title   string                `json:"title"`  // as in a sentence: "stage 3" or "Redlock"
	File    string                `json:"file"`
	Lesson  string                `json:"lesson"`            // an address in the page
	Problem string                `json:"problem,omitempty"` // why it has no Game, and perhaps no Cells
	Game    *game                 `json:"game,omitempty"`
	Listing map[string][]excerpt  `json:"listing"` // by the phase in which a worker runs it
	Cells   []cell                `json:"cells"`
	Diffs   map[string][]fileDiff `json:"diffs"` // against each stage, by name

	Tab    string `json:"-"`
	Idea   string `json:"-"`
	Beyond bool   `json:"-"`
}

type trace struct {
	Stage    string   `json:"stage"`
	Schedule string   `json:"schedule"`
	Workers  []string `json:"workers"`
	Servers  int      `json:"servers,omitempty"` // if there are several
	Steps    [][]int  `json:"steps"`             // the Events of each
}

type event struct {
	Kind     simulator.EventKind `json:"kind"`
	Worker   string              `json:"worker,omitempty"`
	Server   int                 `json:"server,omitempty"`
	Text     string              `json:"text"`
	Reply    string              `json:"reply,omitempty"`
	Place    string              `json:"place,omitempty"`
	Fault    simulator.Fault     `json:"fault,omitempty"`
	Keys     int                 `json:"keys"`
	Findings []simulator.Finding `json:"findings,omitempty"`
	// Lasts is the time since the event before. Two walks can reach one state at different times.
	Lasts int64 `json:"ms,omitempty"`
}

type key struct {
	Server int    `json:"server,omitempty"`
	Name   string `json:"name"`
	Value  string `json:"value"`
	TTL    int64  `json:"ttl"`
	Lock   bool   `json:"lock,omitempty"`
	Owner  string `json:"owner,omitempty"`
}

func (d *data) trace(stage string, t simulator.Trace) int {
	var steps [][]int
	indexes := d.events(0, t.Events)
	for _, step := range stepsOf(t.Events) {
		steps, indexes = append(steps, indexes[:len(step)]), indexes[len(step):]
	}
	return d.Traces.add(trace{stage, t.Schedule, t.Workers, t.Servers, steps})
}

// stepsOf groups a run's events by the step that caused them.
func stepsOf(events []simulator.Event) (steps [][]simulator.Event) {
	for i, e := range events {
		if i == 0 || e.Step != events[i-1].Step {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], e)
	}
	return steps
}

func (d *data) events(now time.Duration, events []simulator.Event) []int {
	indexes := []int{}
	for _, e := range events {
		indexes = append(indexes, d.Events.add(event{
			Kind: e.Kind, Worker: e.Worker, Server: e.Server, Text: e.Text, Reply: e.Reply, Place: placeOf(e.Source), Fault: e.Fault,
			Keys: d.keys(e.Keys), Findings: e.Findings, Lasts: (e.At - now).Milliseconds(),
		}))
		now = e.At
	}
	return indexes
}

func (d *data) keys(keys []simulator.Key) int {
	list := []key{}
	for _, k := range keys {
		list = append(list, key{k.Server, k.Name, k.Value, k.TTL.Milliseconds(), k.Lock, k.Owner})
	}
	return d.Keys.add(list)
}

// placeOf names a line as "stage1_setnx/lock.go:29", or is empty if there is none.
func placeOf(source simulator.Source) string {
	if source.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", fileOf(source), source.Line)
}

// fileOf goes by the import path, so that no folder of the builder's gets into the page.
func fileOf(source simulator.Source) string {
	return path.Join(strings.TrimPrefix(source.Package, locklab.Module+"/"), path.Base(source.File))
}
