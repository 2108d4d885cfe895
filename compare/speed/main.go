//go:build unix

// Speed times the locklab command beside SPIN and the first release, and prints the tables of
// docs/3-reference/speed.md. From the top of the repository: go run -C compare ./speed
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"example.com/locklab/compare/internal/markdown"
	"example.com/locklab/compare/peers"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"
)

// commands are timed at their usual size and at a much larger one.
var commands = []string{
	"list",
	"", // the first screen
	"matrix",
	"explore stage4",
	"explore stage4 --ttl 3s",
	"explore stage4 --workers 6 --max-faults 2",
	"explore stage8",
	"explore stage8 --ttl 3s",
	"explore stage8 --ttl 1h",
	"explore stage8 --workers 4",
	"explore reentrant",
	"explore reentrant --max-faults 2",
	"explore redlock",
	"explore redlock --servers 5",
	"replay stage4 v1-2w-A-B-A-A-pauseA-t-B-t-B-t-B-A --against stage5",
	"replay stage4 v1-2w-ttl3000-A-B-A-A-pauseA" + strings.Repeat("-t-B", 30) + "-A --against stage5",
	"replay stage4 v1-2w-A-B-A-A-pauseA-t-B-t-B-t-B-A --redis auto",
	"stress stage5 --workers 200 --rounds 50",
	"stress stage5 --workers 200 --rounds 500",
	"stress stage8 --workers 200 --rounds 5",
	"stress stage8 --workers 1000 --rounds 1",
	"diff stage4 stage5",
	"diff stage1 stage8",
	"cache",
	"cache --servers 40 --requests 1000",
	"site -o lab.html",
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "locklab-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	if _, err := goInRoot(ctx, "build", "-o", dir, "./cmd/locklab"); err != nil {
		return err
	}
	fmt.Printf("%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, printTable := range []func(context.Context, string) error{printSPIN, printProgress, printCommands, printChecks} {
		if err := printTable(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

func printSPIN(ctx context.Context, dir string) error {
	table := markdown.Table("workers, faults", "SPIN with compiling", "we", "faster by", "its verifier alone", "we", "faster by")
	for _, size := range [][2]int{{4, 2}, {5, 3}, {6, 3}} {
		b := simulator.Bounds{Workers: size[0], MaxFaults: size[1], Faults: []simulator.Fault{simulator.Crash, simulator.Slow, simulator.Pause}}
		optimised, err := os.MkdirTemp(dir, "spin")
		if err = cmp.Or(err, compileVerifier(ctx, optimised, 5, 0, b, "-O2")); err != nil {
			return err
		}
		took, err := medians(
			timed(func() error { _, err := spin(ctx, dir, 5, 0, b); return err }),
			func() (usage, error) { _, took, err := verify(ctx, optimised); return took, err },
			locklab(ctx, dir, fmt.Sprintf("explore stage5 --workers %d --max-faults %d --faults crash,slow,pause", b.Workers, b.MaxFaults)),
		)
		if err != nil {
			return err
		}
		whole, alone, ours := took[0].wall, took[1].processor, took[2]
		table.Row(fmt.Sprintf("%d, %d", b.Workers, b.MaxFaults), short(whole), short(ours.wall), ratio(whole, ours.wall), short(alone), short(ours.processor), ratio(alone, ours.processor))
	}
	output, err := goInRoot(ctx, "test", "-run=^$", "-bench=Enumeration", "./simulator")
	if err != nil {
		return err
	}
	search, plain := benchmarkTime(output, "search"), benchmarkTime(output, "plain")
	fmt.Printf("%s\n\nplain enumeration: %s, the search: %s (%s)\n\n", table, short(plain), short(search), ratio(plain, search))
	return nil
}

const firstRelease = "05926d2"

// printProgress sets the command beside that of the first release, under the faults that both have.
func printProgress(ctx context.Context, dir string) error {
	old := filepath.Join(dir, "first")
	for _, args := range [][]string{{"git", "clone", "..", old}, {"git", "-C", old, "checkout", firstRelease}, {"go", "build", "-C", old, "./cmd/locklab"}} {
		if _, err := execute(ctx, ".", args...); err != nil {
			return err
		}
	}
	const faults = " --faults crash,slow,expire,pause,panic,cancel,lost-reply,failover"
	table := markdown.Table("command", "first release", "now", "faster by")
	row := func(command string, before, now func() (usage, error)) error {
		took, err := medians(before, now)
		if err == nil {
			table.Row("`"+command+"`", short(took[0].wall), short(took[1].wall), ratio(took[0].wall, took[1].wall))
		}
		return err
	}
	for _, args := range []string{"explore stage7 --workers 3 --max-faults 2", "explore stage8 --workers 3", "stress stage8 --workers 60 --rounds 30"} {
		if err := row("locklab "+args, locklab(ctx, old, args+faults), locklab(ctx, dir, args+faults)); err != nil {
			return err
		}
	}
	goTest := func(dir, flag string) func() (usage, error) {
		return func() (usage, error) { return execute(ctx, dir, "go", "test", flag, "./...") }
	}
	if _, err := medians(goTest(old, "-run=^$"), goTest("..", "-run=^$")); err != nil { // builds them
		return err
	}
	if err := row("go test -count=1 ./...", goTest(old, "-count=1"), goTest("..", "-count=1")); err != nil {
		return err
	}
	fmt.Print(table, "\n\n")
	return nil
}

var longSchedule = regexp.MustCompile(`(v1-2w-\S{7})\S+`)

func printCommands(ctx context.Context, dir string) error {
	table := markdown.Table("command", "time", "peak memory")
	for _, args := range commands {
		took, err := medians(locklab(ctx, dir, args))
		if err != nil {
			return err
		}
		name := strings.TrimSpace("locklab " + longSchedule.ReplaceAllString(args, "$1…"))
		table.Row("`"+name+"`", short(took[0].wall), fmt.Sprintf("%d MB", took[0].megabytes))
	}
	fmt.Println(table)
	return nil
}

// printChecks times locktest on a lock from elsewhere.
func printChecks(ctx context.Context, _ string) error {
	steady := []redsync.Option{redsync.WithRetryDelay(lock.RetryInterval)}
	table := markdown.Table("`locktest` on redsync", "time")
	for _, check := range []struct {
		name    string
		redsync []redsync.Option
		bounds  []locktest.Option
	}{
		{"with a fixed time between retries", steady, nil},
		{"the same, with 3 workers and 2 faults", steady, []locktest.Option{locktest.Workers(3), locktest.MaxFaults(2)}},
		{"with its own random times", nil, nil},
		{"the same, with 3 workers", nil, []locktest.Option{locktest.Workers(3)}},
	} {
		newLock := func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
			return peers.Redsync(rdb, ttl, peers.Detached, check.redsync...)
		}
		took, err := medians(timed(func() error {
			_, err := locktest.Judge(ctx, newLock, check.bounds...)
			return err
		}))
		if err != nil {
			return err
		}
		table.Row(check.name, short(took[0].wall))
	}
	fmt.Print("\n", table, "\n")
	return nil
}

// locklab runs the command in dir as a whole process, and refuses a search that was cut short.
func locklab(ctx context.Context, dir, args string) func() (usage, error) {
	return func() (usage, error) {
		took, err := execute(ctx, dir, append([]string{"./locklab"}, strings.Fields(args)...)...)
		if strings.Contains(strings.ToLower(took.output), "incomplete") {
			err = fmt.Errorf("locklab %s did not finish its job:\n%s", args, took.output)
		}
		return took, err
	}
}

func goInRoot(ctx context.Context, args ...string) (string, error) {
	took, err := execute(ctx, "..", append([]string{"go"}, args...)...)
	return took.output, err
}

func benchmarkTime(output, name string) time.Duration {
	nanoseconds, _ := strconv.ParseInt(regexp.MustCompile(`/` + name + `\S*\s+\d+\s+(\d+) ns/op`).FindStringSubmatch(output)[1], 10, 64)
	return time.Duration(nanoseconds)
}
