package exercises_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	atomic "example.com/locklab/exercises/ex1_atomic/solution"
	token "example.com/locklab/exercises/ex2_token/solution"
	schedule "example.com/locklab/exercises/ex3_schedule/solution"
	script "example.com/locklab/exercises/ex4_script/solution"
	watchdog "example.com/locklab/exercises/ex5_watchdog/solution"
	fencing "example.com/locklab/exercises/ex6_fencing/solution"
	"example.com/locklab/exercises/internal/grade"
	"example.com/locklab/internal/testkit/tier"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var exercises = map[string]struct {
	judgeSolution func(testing.TB)
	startFailsBy  string
}{
	"ex1_atomic":   {func(t testing.TB) { grade.Atomic(t, atomic.New) }, "deadlock under crash"},
	"ex2_token":    {func(t testing.TB) { grade.Token(t, token.New) }, "foreign-unlock under slow"},
	"ex3_schedule": {func(t testing.TB) { grade.Schedule(t, schedule.Schedule) }, "nobody deletes another's lock"},
	"ex4_script":   {func(t testing.TB) { grade.Script(t, script.New) }, "foreign-unlock under slow"},
	"ex5_watchdog": {func(t testing.TB) { grade.Watchdog(t, watchdog.New) }, "overlap under slow"},
	"ex6_fencing":  {func(t testing.TB) { grade.Fencing(t, fencing.New) }, "lost-update under slow"},
}

func TestEverySolutionPasses(t *testing.T) {
	folders, err := filepath.Glob("ex[0-9]*")
	require.NoError(t, err)
	require.Len(t, folders, len(exercises))
	for _, name := range folders {
		t.Run(name, func(t *testing.T) {
			tier.Slow.Except(t, "ex1_atomic", "ex3_schedule")
			t.Parallel()
			assert.FileExists(t, filepath.Join(name, "HINT.md"))
			exercises[name].judgeSolution(t)
		})
	}
}

// This runs the learner's own command. It holds only until an exercise is solved,
// so a plain go test leaves it out.
func TestEveryStartFails(t *testing.T) {
	tier.Full.Require(t)
	for name, exercise := range exercises {
		t.Run(name, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), "go", "test", "-v", "./exercises/"+name, "-judge")
			command.Dir = ".."
			output, err := command.CombinedOutput()
			assert.Error(t, err)
			for _, want := range []string{exercise.startFailsBy, "Redis: lock", "Not solved yet"} {
				assert.Contains(t, string(output), want)
			}
		})
	}
}
