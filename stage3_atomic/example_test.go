package stage3_atomic_test

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/stage3_atomic"
)

func ExampleNew() {
	server, rdb, stop := lessontest.Redis() // miniredis, and a go-redis client of it
	defer stop()

	withLock := stage3_atomic.New(rdb, 30*time.Second)
	err := withLock(context.Background(), "stock-lock", func(context.Context) error {
		fmt.Println("working; TTL of the lock:", server.TTL("stock-lock"))
		return nil
	})
	fmt.Println("error:", err, "- still locked:", server.Exists("stock-lock"))
	// Output:
	// working; TTL of the lock: 30s
	// error: <nil> - still locked: false
}
