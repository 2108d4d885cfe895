package stage9_mine

import (
	"context"
	"fmt"
	"os"
)

// TryLock makes the mistake that the environment names, so that one build serves every test.
func (m mutex) TryLock(ctx context.Context) (bool, error) {
	switch os.Getenv("MISTAKE") {
	case "panic":
		panic("oops")
	case "goroutine":
		go func() { panic("oops") }()
	case "exit":
		os.Exit(0)
	case "refuse":
		return false, nil
	case "print":
		fmt.Println("trying")
	case "race":
		defer m.race(ctx)
	}
	return m.rdb.SetNX(ctx, m.key, "taken", 0).Result()
}

// race may or may not send a command: both cases are ready.
func (m mutex) race(ctx context.Context) {
	ready := make(chan struct{})
	close(ready)
	select {
	case <-ready:
		m.rdb.Exists(ctx, m.key)
	case <-ready:
	}
}
