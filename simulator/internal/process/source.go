package process

import (
	"context"
	"iter"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"example.com/locklab/simulator/trace"
)

const (
	thisPackage = "example.com/locklab/simulator/internal/process."
	goRedis     = "github.com/redis/go-redis/v9."
)

func currentStack() []uintptr {
	var stack [48]uintptr
	return slices.Clone(stack[:runtime.Callers(2, stack[:])])
}

// frames remembers what each program counter stands for, since decoding one is slow.
var frames sync.Map

// framesOf lists the calls of a stack, innermost first.
func framesOf(stack []uintptr) iter.Seq[*runtime.Frame] {
	return func(yield func(*runtime.Frame) bool) {
		for _, pc := range stack { // a call that was inlined has its own
			frame, known := frames.Load(pc)
			if !known {
				decoded, _ := runtime.CallersFrames([]uintptr{pc}).Next()
				frame, _ = frames.LoadOrStore(pc, &decoded)
			}
			if !yield(frame.(*runtime.Frame)) {
				return
			}
		}
	}
}

var plumbing = []string{
	thisPackage, "github.com/redis/go-redis/", "github.com/go-redis/redis/", "github.com/gomodule/redigo/", "github.com/redis/rueidis.",
	"bufio.", "runtime.", "sync.", "time.", "context.",
}

// sourceOf returns the innermost line of a stack that belongs to the lock.
func sourceOf(stack []uintptr) trace.Source {
	for frame := range framesOf(stack) {
		if !slices.ContainsFunc(plumbing, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return sourceAt(*frame)
		}
	}
	return trace.Source{}
}

// inScriptRun tells whether go-redis's Script.Run made a call with no code of the lock in between.
func inScriptRun(stack []uintptr) bool {
	for frame := range framesOf(stack) {
		if !strings.HasPrefix(frame.Function, thisPackage) && !strings.HasPrefix(frame.Function, goRedis) {
			break
		}
		if frame.Function == goRedis+"(*Script).Run" {
			return true
		}
	}
	return false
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

// The runtime promises to keep these two functions: see go.dev/issue/67401.
//
//go:linkname currentLineage runtime/pprof.runtime_getProfLabel
func currentLineage() lineage

//go:linkname setLineage runtime/pprof.runtime_setProfLabel
func setLineage(lineage)
