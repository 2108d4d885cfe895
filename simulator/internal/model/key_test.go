package model

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	"example.com/locklab/beyond/stage8_queue"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// notInKey lists the fields of a state that cannot change its future, and why.
var notInKey = map[string]string{
	"Broken":                       "it is of the last move",
	"Watch":                        "it only listens",
	"notes.waitsUntil":             "it only saves looking ahead again",
	"notes.model":                  "the same in a whole search",
	"World.common.Config":          "the same in a whole search",
	"Monitor.common.Rules":         "the same in a whole search",
	"Monitor.Workers.Sale.Outcome": "it is set as the sale ends, for the story",
}

// leaves calls visit with each value that a state holds. It does not follow pointers.
func leaves(v reflect.Value, path string, visit func(path string, leaf reflect.Value)) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem() // unexported fields too
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			leaves(v.Field(i), strings.TrimPrefix(path+"."+v.Type().Field(i).Name, "."), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			leaves(v.Index(i), path, visit)
		}
	default:
		visit(path, v)
	}
}

func fieldsOf(t reflect.Type, path string) (paths []string) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			paths = append(paths, fieldsOf(field.Type, strings.TrimPrefix(path+"."+field.Name, "."))...)
		}
		return paths
	case reflect.Slice:
		return fieldsOf(t.Elem(), path)
	}
	return []string{path}
}

// Each field is changed in turn, in many real states. In one at least, the key must change with it.
func TestEveryFieldOfAStateIsInItsKey(t *testing.T) {
	inKey := map[string]bool{}
	require.NoError(t, Subject{NewLock: stage8_queue.New, TTL: DefaultTTL}.With(t.Context(), func(m *Model) error {
		pointers := map[reflect.Type][]reflect.Value{}
		for _, text := range []string{"v1-2w-A-B-sync-B-B-A-A-delayReplyB-t-B2", "v1-2w-A-B-B-B-crashA-t-delayB-t", "v1-2w-warn-turns2-A-slowA-delayB-t"} {
			schedule, err := ParseSchedule(text)
			require.NoError(t, err)
			s, err := m.Start(schedule.Setup, nil)
			require.NoError(t, err)
			for n, move := range schedule.Moves {
				require.NoError(t, s.Play(n+1, move), text)
				key := string(s.AppendKey(nil, false))
				leaves(reflect.ValueOf(s).Elem(), "", func(path string, leaf reflect.Value) {
					if notInKey[path] != "" {
						return
					}
					original := reflect.ValueOf(leaf.Interface())
					change(leaf, pointers)
					inKey[path] = inKey[path] || key != string(s.AppendKey(nil, false))
					leaf.Set(original)
				})
			}
		}
		return nil
	}))
	for _, path := range fieldsOf(reflect.TypeFor[State](), "") {
		assert.True(t, inKey[path] || notInKey[path] != "", "%s is left out of the key", path)
	}
}

// change gives a leaf another value that is valid. For a pointer, that is one that it has met before.
func change(leaf reflect.Value, pointers map[reflect.Type][]reflect.Value) {
	switch {
	case leaf.Type() == reflect.TypeFor[time.Duration]():
		leaf.SetInt(leaf.Int() + int64(time.Millisecond))
	case leaf.CanInt():
		leaf.SetInt(max(leaf.Int(), 0) ^ 1)
	case leaf.CanUint():
		leaf.SetUint(leaf.Uint() ^ 1)
	case leaf.Kind() == reflect.Bool:
		leaf.SetBool(!leaf.Bool())
	case leaf.Kind() == reflect.String:
		leaf.SetString(leaf.String() + "\x00\x01\x00\x01")
	case !leaf.IsNil():
		pointers[leaf.Type()] = append(pointers[leaf.Type()], reflect.ValueOf(leaf.Interface()))
		leaf.Set(pointers[leaf.Type()][0])
	}
}
