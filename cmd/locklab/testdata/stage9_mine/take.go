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
	}
	return m.rdb.SetNX(ctx, m.key, "taken", 0).Result()
}
