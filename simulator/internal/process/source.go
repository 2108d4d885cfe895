package process

import (
	"context"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"example.com/locklab/simulator/trace"
)

const thisPackage = "example.com/locklab/simulator/internal/process."

// origin is where in the lock a call comes from.
type origin struct {
	source trace.Source
	// scriptRun is set if the lock called go-redis's Script.Run, with none of its own code after that.
	scriptRun bool
}

// currentOrigin finds the innermost line of the stack that belongs to the lock.
func currentOrigin() (o origin) {
	var stack [9]uintptr // unwinding is slow, and the lock is seldom further away
	for skip := 2; ; skip += len(stack) {
		n := runtime.Callers(skip, stack[:])
		for _, pc := range stack[:n] {
			at := originAt(pc)
			if o.source, o.scriptRun = at.source, o.scriptRun || at.scriptRun; o.source.File != "" {
				return o
			}
		}
		if n < len(stack) {
			return o
		}
	}
}

var origins sync.Map // by program counter

// originAt has no source for a line that is not the lock's.
func originAt(pc uintptr) (o origin) {
	if known, ok := origins.Load(pc); ok {
		return known.(origin)
	}
	plumbing := []string{
		thisPackage, "github.com/redis/go-redis/", "github.com/go-redis/redis/", "github.com/gomodule/redigo/", "github.com/redis/rueidis.",
		"bufio.", "runtime.", "sync.", "time.", "context.",
	}
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next() // a call that was inlined has its own counter
	if !slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
		o.source = sourceAt(frame)
	}
	o.scriptRun = frame.Function == "github.com/redis/go-redis/v9.(*Script).Run"
	origins.Store(pc, o)
	return o
}

// SourceOf returns the line at which a task begins.
func SourceOf(task Task) trace.Source {
	frame, _ := runtime.CallersFrames([]uintptr{reflect.ValueOf(task).Pointer() + 1}).Next()
	return sourceAt(frame)
}

func sourceAt(frame runtime.Frame) trace.Source {
	folder := strings.LastIndexByte(frame.Function, '/') + 1
	name, _, _ := strings.Cut(frame.Function[folder:], ".")
	return trace.Source{Package: frame.Function[:folder] + name, File: frame.File, Line: frame.Line}
}

// onCallersGoroutine tells whether a panic here would reach the caller of the lock.
func onCallersGoroutine() bool {
	var stack [48]uintptr
	return slices.ContainsFunc(stack[:runtime.Callers(2, stack[:])], func(pc uintptr) bool {
		return runtime.FuncForPC(pc-1).Name() == thisPackage+"(*instance).call"
	})
}

// A lineage identifies a goroutine and all that it starts, such as a watchdog.
// Profiler labels are the one thing that goroutines inherit.
type lineage = unsafe.Pointer

func startLineage() lineage {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("locklab", "caller")))
	return currentLineage()
}

// The runtime promises to keep these two functions: see go.dev/issue/67401.
//
//go:linkname currentLineage runtime/pprof.runtime_getProfLabel
func currentLineage() lineage

//go:linkname setLineage runtime/pprof.runtime_setProfLabel
func setLineage(lineage)
