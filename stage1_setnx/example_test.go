package stage1_setnx_test

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/stage1_setnx"
)

func ExampleNew() {
	server, rdb, stop := lessontest.Redis() // miniredis, and a go-redis client of it
	defer stop()

	withLock := stage1_setnx.New(rdb, 30*time.Second)
	err := withLock(context.Background(), "stock-lock", func(context.Context) error {
		fmt.Println("working; locked:", server.Exists("stock-lock"))
		return nil
	})
	fmt.Println("error:", err, "- still locked:", server.Exists("stock-lock"))
	// Output:
	// working; locked: true
	// error: <nil> - still locked: false
}
