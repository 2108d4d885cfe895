//go:build unix

// Speed times the locklab command beside SPIN, and prints the tables of
// docs/3-reference/speed.md. From the top of the repository: go run -C compare ./speed
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/locklab/compare/internal/markdown"
	"example.com/locklab/compare/peers"
	"example.com/locklab/lock"
	"example.com/locklab/simulator"
	"example.com/locklab/simulator/locktest"
	"github.com/go-redsync/redsync/v4"
	"github.com/redis/go-redis/v9"
)

const raceWithSPIN = "explore stage5 --workers 4 --max-faults 2 --faults crash,slow,pause"

// commands are timed at their usual size and at a much larger one.
var commands = []string{
	"list",
	"", // the first screen
	"matrix",
	"explore stage4",
	"explore stage4 --ttl 3s",
	"explore stage4 --workers 6 --max-faults 2",
	"explore stage8",
	"explore stage8 --workers 3",
	"replay stage4 v1-2w-A-B-A-A-pauseA-t-B-t-B-t-B-A --against stage5",
	"replay stage4 v1-2w-ttl3000-A-B-A-A-pauseA" + strings.Repeat("-t-B", 30) + "-A --against stage5",
	"replay stage4 v1-2w-A-B-A-A-pauseA-t-B-t-B-t-B-A --redis auto",
	"stress stage5 --workers 200 --rounds 50",
	"stress stage5 --workers 200 --rounds 500",
	"stress stage8 --workers 200 --rounds 50 --faults none",
	"stress stage8 --workers 200 --rounds 50",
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
	if err := printSearch(ctx, dir); err != nil {
		return err
	}
	if err := printCommands(ctx, dir); err != nil {
		return err
	}
	return printTests(ctx)
}

func printSearch(ctx context.Context, dir string) error {
	bounds := simulator.Bounds{Workers: 4, MaxFaults: 2, Faults: []simulator.Fault{simulator.Crash, simulator.Slow, simulator.Pause}}
	peer, err := median(func() error {
		_, err := spin(ctx, dir, 5, 0, bounds)
		return err
	})
	if err != nil {
		return err
	}
	ours, megabytes, err := timeLocklab(ctx, dir, raceWithSPIN)
	if err != nil {
		return err
	}
	output, err := goInRoot(ctx, "test", "-run=^$", "-bench=Enumeration", "./simulator")
	if err != nil {
		return err
	}
	search, plain := benchmarkTime(output, "search"), benchmarkTime(output, "plain")
	table := markdown.Table("stage 5", "peer", "its time", "our time", "ours is faster by")
	table.Row("4 workers, 2 faults", "SPIN", short(peer), fmt.Sprintf("%s (%d MB)", short(ours), megabytes), ratio(peer, ours))
	table.Row("3 workers, 1 fault", "plain enumeration", short(plain), short(search), ratio(plain, search))
	fmt.Print(table, "\n\n")
	return nil
}

var longSchedule = regexp.MustCompile(`(v1-2w-\S{7})\S+`)

func printCommands(ctx context.Context, dir string) error {
	table := markdown.Table("command", "time", "peak memory")
	for _, args := range commands {
		took, megabytes, err := timeLocklab(ctx, dir, args)
		if err != nil {
			return err
		}
		name := strings.TrimSpace("locklab " + longSchedule.ReplaceAllString(args, "$1…"))
		table.Row("`"+name+"`", short(took), fmt.Sprintf("%d MB", megabytes))
	}
	fmt.Println(table)
	return nil
}

// printTests times what people run with go test.
func printTests(ctx context.Context) error {
	newRedsync := func(rdb redis.UniversalClient, ttl time.Duration) lock.Func {
		return peers.Redsync(rdb, ttl, peers.Detached, redsync.WithRetryDelay(lock.RetryInterval))
	}
	check := func(options ...locktest.Option) func() error {
		return func() error {
			_, err := locktest.Judge(ctx, newRedsync, options...)
			return err
		}
	}
	goTest := func() error {
		_, err := goInRoot(ctx, "test", "-count=1", "./...")
		return err
	}
	if _, err := goInRoot(ctx, "test", "-run=^$", "./..."); err != nil { // builds them
		return err
	}
	table := markdown.Table("test", "time")
	for _, test := range []struct {
		name string
		run  func() error
	}{
		{"`locktest` on redsync", check()},
		{"the same, with 3 workers and 2 faults", check(locktest.Workers(3), locktest.MaxFaults(2))},
		{"`go test -count=1 ./...`, once built", goTest},
	} {
		took, err := median(test.run)
		if err != nil {
			return err
		}
		table.Row(test.name, short(took))
	}
	fmt.Print("\n", table, "\n")
	return nil
}

// timeLocklab times the whole process, and refuses a search that was cut short.
func timeLocklab(ctx context.Context, dir, args string) (took time.Duration, megabytes int64, err error) {
	took, err = median(func() error {
		command := exec.CommandContext(ctx, filepath.Join(dir, "locklab"), strings.Fields(args)...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil || strings.Contains(strings.ToLower(string(output)), "incomplete") {
			return fmt.Errorf("locklab %s did not finish its job (%v):\n%s", args, command.ProcessState, output)
		}
		peak := int64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) >> 10 //nolint:unconvert // 32 bits on some systems
		if runtime.GOOS == "darwin" {                                                 // which counts bytes, not kilobytes
			peak >>= 10
		}
		megabytes = max(megabytes, peak)
		return nil
	})
	return took, megabytes, err
}

// median runs f up to 11 times, or for about 5 seconds.
func median(f func() error) (time.Duration, error) {
	var times []time.Duration
	for first := time.Now(); len(times) < 11 && time.Since(first) < 5*time.Second; {
		start := time.Now()
		if err := f(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func goInRoot(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "go", append([]string{"-C", ".."}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return string(output), nil
}

func benchmarkTime(output, name string) time.Duration {
	nanoseconds, _ := strconv.ParseInt(regexp.MustCompile(`/` + name + `\S*\s+\d+\s+(\d+) ns/op`).FindStringSubmatch(output)[1], 10, 64)
	return time.Duration(nanoseconds)
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func ratio(slow, fast time.Duration) string {
	return fmt.Sprintf("%.1fx", slow.Seconds()/fast.Seconds())
}
