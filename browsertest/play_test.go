package browsertest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// requireSameReplay runs the command that the page offers, and returns what broke in both.
func (b tab) requireSameReplay() []string {
	b.t.Helper()
	command := strings.Fields(b.text(part("command")))
	require.Equal(b.t, "locklab", command[0])
	replay, err := locklab[struct{ Broken []string }](command[1:]...)
	require.NoError(b.t, err)
	onPage := eval[[]string](b, `[...new Set([...document.querySelectorAll("#play-view .finding b")].map(b => b.textContent.slice(2)))]`)
	require.ElementsMatch(b.t, replay.Broken, onPage, command)
	return onPage
}

func TestWinUndoShareAndReplay(t *testing.T) {
	b := open(t, "")
	b.click(`[data-stage="stage3"]`)
	assert.Contains(t, b.text("h1"), "Make A delete B’s lock")

	b.play("A")
	assert.Regexp(t, `(?s)A’s lock.*lock = 111.*TTL 300 ms`, b.text(part("lock")))
	assert.Contains(t, b.text(`.here[data-worker="A"]`), "The work")
	assert.Contains(t, b.text(`.here[data-worker="B"]`), "m.rdb.SetNX(")
	b.play("slowA", "B", "t")
	assert.Contains(t, b.text(part("lock")), "TTL 200 ms")
	b.play("expire", "B", "A", "A")
	assert.Contains(t, b.text(part("status")), "You broke it! A removed the lock that B had taken")
	assert.Contains(t, b.text(`[data-stage="stage3"]`), "✓")
	assert.Contains(t, b.requireSameReplay(), "foreign-unlock")
	link, timeline := b.text(part("link")), b.text(part("timeline"))

	b.click(part("undo"))
	assert.NotContains(t, b.text(part("status")), "You broke it")
	assert.Contains(t, b.text(part("lock")), "B’s lock")
	assert.NotContains(t, b.requireSameReplay(), "foreign-unlock")

	b.load(link)
	assert.Equal(t, timeline, b.text(part("timeline")))
	assert.Contains(t, b.text(part("status")), "You broke it")

	b.click(part("lesson"))
	b.click("#play-tab")
	assert.Equal(t, link, b.text(part("link")), "a look at the lesson must not lose the run")
}

func TestEveryChallengeHasASolutionOrAProof(t *testing.T) {
	b := open(t, "")
	var unwinnable []string
	for eval[string](b, "location.hash") != "#matrix" {
		b.click(part("solution"))
		if status := b.text(part("status")); strings.Contains(status, "It cannot be won") {
			assert.Regexp(t, `all [\d,]+ states.* 2 workers, at most \d fault`, status)
			unwinnable = append(unwinnable, eval[string](b, "location.hash"))
		} else {
			for strings.HasPrefix(b.text(part("status")), "Solution") {
				b.click(".suggested")
			}
			require.Regexp(t, "You broke it.*the fewest possible", b.text(part("status")))
			require.NotEmpty(t, b.requireSameReplay())
		}
		b.click(part("status") + " a")
	}
	unwinnable = slices.DeleteFunc(unwinnable, func(link string) bool { return strings.HasPrefix(link, "#play/mine/") }) // a learner's to change
	assert.Equal(t, []string{"#play/stage5/foreign-unlock/v1-2w", "#play/stage7/lost-update/v1-2w"}, unwinnable)
}

func TestRandomPlayKeepsTheFocusAndReplays(t *testing.T) {
	b, random := open(t, ""), rand.New(rand.NewPCG(1, 2))
	for stage := 1; stage <= 8; stage++ {
		b.click(fmt.Sprintf(`[data-stage="stage%d"]`, stage))
		for range 15 {
			steps := eval[[]string](b, `[...document.querySelectorAll('[data-step][aria-disabled="false"]')].map(b => b.dataset.step)`)
			if len(steps) == 0 {
				break
			}
			step := steps[random.IntN(len(steps))]
			b.play(step)
			require.Equal(t, step, eval[string](b, "document.activeElement.dataset.step"))
		}
		b.requireSameReplay()
	}
}

func TestKeyboardAlone(t *testing.T) {
	b := open(t, "#play/stage1")
	tabTo := func(selector string) {
		for tries := 0; !eval[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)); tries++ {
			require.Less(t, tries, 12, selector)
			b.press(keyTab)
		}
	}
	b.press("a")
	tabTo(`[data-step="crashA"]`)
	b.press(keyEnter)
	b.press(keyEnter)
	assert.Contains(t, b.text(part("status")), "no fault left")
	b.press("bh")
	assert.Contains(t, b.text("#hint"), "you can win in 1 step.")
	tabTo(`[data-step="run"]`)
	b.press(" ")
	assert.Contains(t, b.text(part("status")), "You broke it! B can never get the lock")
	b.press("uur")
	assert.Equal(t, "locklab replay stage1 v1-2w-A-crashA-B", b.text(part("command")))
}

func TestADamagedLinkSaysWhatIsWrong(t *testing.T) {
	b := newTab(t)
	for address, message := range map[string]string{
		"#play/stage3/v1-2w-A-slo":            "Step 2 of the schedule, “slo”, cannot be played on stage 3",
		"#play/stage3/v1-3w-A":                "schedules that start with v1-2w",
		"#play/stage1/v1-2w-A-crashA-B-run-B": "the run is over by then",
		"#play/stage10":                       "no stage named “stage10”",
		"#play/stage3/%E0%A4":                 "damaged at “%E0%A4”",
		"#story/stage3/flood":                 "no fault named “flood”",
		"#constructor":                        "no part named “constructor”",
		"#read/<img src=x>":                   "no lesson named “<img src=x>”",
	} {
		b.load(page.URL + address)
		assert.Contains(t, b.text("[role=alert]"), message, address)
	}
	b.click("#error-view a")
	assert.Contains(t, b.text("h1"), "Your challenge")
}

func TestPastedRunsOpen(t *testing.T) {
	b := open(t, "#play/stage3")
	paste := func(text string) {
		b.click(part("restart"))
		b.click(part("pasted"))
		eval[bool](b, fmt.Sprintf(`document.execCommand("insertText", false, %q)`, text))
		b.press(keyEnter)
	}
	for _, text := range []string{
		"v1-2w-A-slowA",
		" “V1–2w–a–SLOWA”. ",
		"$ go run ./cmd/locklab replay stage3_atomic 'v1-2w-A-\\\n  slowA' --against stage4",
		"<file:///C:/Users/somebody/lab.html#play/stage3/foreign-unlock/v1-2w-A-\u200bslowA>",
	} {
		paste(text)
		assert.Equal(t, "locklab replay stage3 v1-2w-A-slowA", b.text(part("command")), text)
	}
	paste("hello")
	assert.Contains(t, b.text(part("share-status")), "no link and no schedule")
}

func TestKeysAndValuesStayText(t *testing.T) {
	b := newTab(t)
	html, err := os.ReadFile(page.File)
	require.NoError(t, err)
	// Stage 3's token, wherever the data has it, becomes markup.
	const hostile, asJSON = `<img src=x onerror=alert(1)>`, `\u003cimg src=x onerror=alert(1)\u003e`
	changed := strings.NewReplacer(`"value":"111"`, `"value":"`+asJSON+`"`, `"name":"lock"`, `"name":"`+asJSON+`"`,
		"SET lock 111 PX", asJSON, `"reply":"OK"`, `"reply":"`+asJSON+`"`).Replace(string(html))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "hostile.html"), []byte(changed), 0o600))

	b.load(strings.TrimSuffix(page.URL, "lab.html") + "hostile.html#play/stage3/v1-2w-A")
	for _, selector := range []string{part("lock"), part("timeline"), part("status"), `[data-step="B"] .next`} {
		assert.Contains(t, b.text(selector), hostile, selector)
	}
	assert.Zero(t, eval[int](b, `document.querySelectorAll("#play-view img").length`))
}

// TestTimes only reports: a busy machine must not fail a test.
func TestTimes(t *testing.T) {
	b := newTab(t)
	var loads, clicks []float64
	for range 5 {
		b.load(page.URL + "#play/stage4")
		loads = append(loads, eval[float64](b, `performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd`))
		for _, step := range []string{"A", "A", "A", "expire", "B", "A"} {
			clicks = append(clicks, eval[float64](b, `(button => {
				const start = performance.now();
				button.click();
				document.body.getBoundingClientRect();
				return performance.now() - start;
			})(`+shown(`[data-step="`+step+`"]`)+`)`))
		}
		require.Contains(t, b.text(part("status")), "You broke it")
	}
	row := func(what string, times []float64) string {
		slices.Sort(times)
		return fmt.Sprintf("| %s | %d | %.0f ms | %.0f ms |\n", what, len(times), times[len(times)/2], slices.Max(times))
	}
	t.Log("\n| in " + browserName + " | runs | median | slowest |\n|---|--:|--:|--:|\n" + row("load, until playable", loads) + row("a step, with its layout", clicks))
}

// TestScreenshot redraws the README's picture when LOCKLAB_SCREENSHOT names a file.
func TestScreenshot(t *testing.T) {
	file := os.Getenv("LOCKLAB_SCREENSHOT")
	if file == "" {
		t.Skip("set LOCKLAB_SCREENSHOT=../docs/img/playground.png to redraw it")
	}
	b := newTab(t)
	b.resize(1400, 782)
	b.load(page.URL + "#play/stage4/v1-2w-A-A-A-expire-B")
	eval[int](b, `document.getAnimations().map(a => a.finish()).length`)
	b.screenshot(file)
}
