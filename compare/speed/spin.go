//go:build unix

package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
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
	if err := compileVerifier(ctx, dir, stage, property, b, "-O0"); err != nil {
		return false, err
	}
	broken, _, err = verify(ctx, dir)
	return broken, err
}

func compileVerifier(ctx context.Context, dir string, stage, property int, b simulator.Bounds, optimise string) error {
	if err := os.WriteFile(filepath.Join(dir, "locks.pml"), model, 0o600); err != nil {
		return err
	}
	generate := strings.Fields(fmt.Sprintf("spin -DSTAGE=%d -DN=%d -DF=%d -DPROP=%d", stage, b.Workers, b.MaxFaults, property))
	for _, fault := range simulator.BasicFaults() {
		on := 0
		if slices.Contains(b.Faults, fault) {
			on = 1
		}
		generate = append(generate, fmt.Sprintf("-D%s=%d", strings.ToUpper(string(fault)), on))
	}
	_, err := execute(ctx, dir, append(generate, "-a", "locks.pml")...)
	if err == nil {
		_, err = execute(ctx, dir, "gcc", optimise, "-DSAFETY", "-w", "-o", "pan", "pan.c")
	}
	if err != nil {
		return fmt.Errorf("this needs Debian's packages spin and gcc: %w", err)
	}
	return nil
}

func verify(ctx context.Context, dir string) (broken bool, took usage, err error) {
	took, err = execute(ctx, dir, "./pan", "-w22")
	broken = strings.Contains(took.output, "assertion violated")
	if err == nil && !broken && (!strings.Contains(took.output, "errors: 0") || strings.Contains(took.output, "too small")) {
		err = fmt.Errorf("SPIN gave no verdict:\n%s", took.output)
	}
	return broken, took, err
}
