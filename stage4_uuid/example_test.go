package stage4_uuid_test

import (
	"context"
	"fmt"
	"time"

	"example.com/locklab/internal/testkit/lessontest"
	"example.com/locklab/stage4_uuid"
)

func ExampleNew() {
	server, rdb, stop := lessontest.Redis() // miniredis, and a go-redis client of it
	defer stop()

	withLock := stage4_uuid.New(rdb, 30*time.Second)
	tokens := map[string]bool{}
	for range 2 {
		err := withLock(context.Background(), "stock-lock", func(ctx context.Context) error {
			tokens[rdb.Get(ctx, "stock-lock").Val()] = true
			return nil
		})
		fmt.Println("error:", err, "- still locked:", server.Exists("stock-lock"))
	}
	fmt.Println("different tokens:", len(tokens))
	// Output:
	// error: <nil> - still locked: false
	// error: <nil> - still locked: false
	// different tokens: 2
}
