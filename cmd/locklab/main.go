// Locklab runs the real code of Redis locks under faults, and shows what breaks.
// Run it with no arguments to begin, or see docs/3-reference/command.md.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"example.com/locklab/internal/course/cli"
	"example.com/locklab/stage9_mine"
	"github.com/redis/go-redis/v9/logging"
)

func main() {
	// go-redis would log each connection that a simulated fault breaks.
	logging.Disable()
	// A search makes much garbage, and watches its own memory limit.
	debug.SetGCPercent(250)

	// These stay caught while the command cleans up: a closing terminal can send two.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	// The first Ctrl-C stops the search, which then reports. The second kills.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, stage9_mine.New))
}
