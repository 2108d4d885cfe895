//go:build unix

package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/locklab/simulator"
)

// locks.pml models stages 1 to 6 by hand, with no code in common with the simulator.
//
//go:embed locks.pml
var model []byte

// modelled lists the properties that the model can check, by their number in it.
var modelled = []simulator.Property{1: simulator.Deadlock, 2: simulator.ForeignUnlock, 3: simulator.Overlap}

// spin generates, compiles and runs SPIN's verifier in dir, as its user would.
// It tells whether the property broke; property 0 checks none, and visits every state.
func spin(ctx context.Context, dir string, stage, property int, b simulator.Bounds) (broken bool, err error) {
	if err := os.WriteFile(filepath.Join(dir, "locks.pml"), model, 0o600); err != nil {
		return false, err
	}
	generate := strings.Fields(fmt.Sprintf("spin -DSTAGE=%d -DN=%d -DF=%d -DPROP=%d", stage, b.Workers, b.MaxFaults, property))
	for _, fault := range simulator.BasicFaults() {
		on := 0
		if slices.Contains(b.Faults, fault) {
			on = 1
		}
		generate = append(generate, fmt.Sprintf("-D%s=%d", strings.ToUpper(string(fault)), on))
	}
	var output []byte
	for _, args := range [][]string{append(generate, "-a", "locks.pml"), {"gcc", "-DSAFETY", "-w", "-o", "pan", "pan.c"}, {"./pan", "-w20"}} {
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Dir = dir
		if output, err = command.CombinedOutput(); err != nil {
			return false, fmt.Errorf("%s (Debian's packages spin and gcc): %w\n%s", args[0], err, output)
		}
	}
	if broken = strings.Contains(string(output), "assertion violated"); !broken && !strings.Contains(string(output), "errors: 0") {
		return false, fmt.Errorf("SPIN gave no verdict:\n%s", output)
	}
	return broken, nil
}
