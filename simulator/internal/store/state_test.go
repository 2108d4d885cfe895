package store

import (
	"reflect"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A field that encode leaves out would make two different states one.
func TestEveryFieldOfAStateIsEncoded(t *testing.T) {
	derived := map[string]bool{"ID": true, "mentions": true, "reachable": true, "after": true, "makers": true, "watching": true}
	s := &State{Keys: []Key{{Items: ItemsOf("")}}, sessions: sessions{byClient: []*Session{{}}, queue: []Client{{}}}}
	encode := func() string {
		return string(s.encode(s.sessions.encode(s.byClient[0].encode(nil))).texts(s.Keys[0].Items.All()...))
	}
	var change func(name string, v reflect.Value)
	change = func(name string, v reflect.Value) {
		v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem() // unexported fields too
		before := encode()
		switch {
		case derived[name]:
			return
		case v.Kind() == reflect.Pointer:
			change(name, v.Elem())
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				change(v.Type().Field(i).Name, v.Field(i))
			}
		case v.Kind() == reflect.Slice && v.Len() > 0:
			change(name, v.Index(0))
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case v.Kind() == reflect.String:
			v.SetString("x")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		default:
			v.SetInt(int64(time.Second))
		}
		assert.NotEqual(t, before, encode(), name)
	}
	change("State", reflect.ValueOf(s).Elem())
}

func TestAKeyThatExpiresNowIsGone(t *testing.T) {
	redis, err := New()
	require.NoError(t, err)
	defer redis.Close()
	for _, c := range []struct {
		command []string
		left    time.Duration
	}{
		{[]string{"SET", "k", "v", "PXAT", "5000"}, 0}, {[]string{"SET", "k", "v", "EXAT", "5"}, 0}, {[]string{"GETEX", "k", "PXAT", "5000"}, 0},
		{[]string{"PEXPIREAT", "k", "5000"}, 0}, {[]string{"SET", "k", "v", "PXAT", "5001"}, time.Millisecond},
	} {
		result, err := redis.Execute(redis.Empty(), Request{Commands: [][]string{{"MULTI"}, {"SET", "k", "old"}, c.command, {"EXEC"}}, Now: time.Unix(5, 0)})
		require.NoError(t, err)
		if key := Find(result.State.Keys, "k"); assert.Equal(t, c.left > 0, key != nil, c.command) && key != nil {
			assert.Equal(t, c.left, key.TTL)
		}
	}
}
