package process

import (
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Source is a line of Go.
type Source struct {
	Package, File string
	Line          int
}

func (s Source) String() string { return s.File + ":" + strconv.Itoa(s.Line) }

const thisPackage = "example.com/locklab/simulator/internal/process."

func currentStack() []uintptr {
	var stack [48]uintptr
	return slices.Clone(stack[:runtime.Callers(2, stack[:])])
}

// sourceOf returns the innermost line of a stack that belongs to the lock.
func sourceOf(stack []uintptr) Source {
	plumbing := []string{thisPackage, "github.com/redis/go-redis/", "bufio.", "runtime.", "sync.", "time.", "context."}
	for frames, more := runtime.CallersFrames(stack), len(stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			folder := strings.LastIndexByte(frame.Function, '/') + 1
			name, _, _ := strings.Cut(frame.Function[folder:], ".")
			return Source{frame.Function[:folder] + name, frame.File, frame.Line}
		}
	}
	return Source{}
}

// onCallersGoroutine tells whether a panic here would reach the caller of the lock.
func onCallersGoroutine() bool {
	return slices.ContainsFunc(currentStack(), func(pc uintptr) bool {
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

// The runtime promises to keep this function: see go.dev/issue/67401.
//
//go:linkname currentLineage runtime/pprof.runtime_getProfLabel
func currentLineage() lineage
