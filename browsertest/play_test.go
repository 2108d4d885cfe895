package browsertest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// openPasted gives a text to Open.
func (b tab) openPasted(text string) {
	b.t.Helper()
	eval[string](b, fmt.Sprintf(`%s.value = %q`, shown(part("pasted")), text))
	b.click(part("open") + " button")
}

// run is the stage and the schedule of the game on the screen.
func (b tab) run() string {
	b.t.Helper()
	return strings.TrimPrefix(b.text(part("command")), "locklab replay ")
}

func (b tab) ringed() []string {
	b.t.Helper()
	return each[string](b, ".suggested", "e => e.dataset.step")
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

	b.load(page.URL)
	b.openPasted(link)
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
		"#play/stage3/v1-1w-A":                "schedules that start with v1-2w",
		"#play/stage3/v1-3w-lateB300-A":       "run it with locklab replay",
		"#play/stage1/v1-2w-A-crashA-B-run-B": "the run is over by then",
		"#play/stage10":                       "no stage named “stage10”",
		"#play/stage3/%E0%A4":                 "damaged at “%E0%A4”",
		"#story/stage3/flood":                 "no fault named “flood”",
		"#story/stage1/crash/deadlock/99":     "no step “99”",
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
	b := open(t, "")
	for _, text := range []string{
		"v1-2w-A-slowA",
		" “V1–2w–a–SLOWA”. ",
		"try this one: v1 - 2w - A - slowA",
	} {
		b.click(`[data-stage="stage3"]`)
		b.openPasted(text)
		assert.Equal(t, "stage3 v1-2w-A-slowA", b.run(), text)
	}
	for _, text := range []string{
		"$ go run ./cmd/locklab replay stage3_atomic 'v1-2w-A-\\\n  slowA' --against stage4",
		"locklab replay stage3 v1-2w-A-slowA | less # see #3",
		"stage3 v1-2w-A-slowA",
		"Replay it: locklab replay stage3 v1-2w-A-slowA",
		"<file:///C:/Users/somebody/lab.html#play/stage3/foreign-unlock/v1-2w-A-\u200bslowA>",
	} {
		b.click(`[data-stage="stage1"]`)
		b.openPasted(text)
		assert.Equal(t, "stage3 v1-2w-A-slowA", b.run(), text)
	}
	for text, message := range map[string]string{
		"hello":                        "no link and no schedule",
		"locklab replay delex v1-2w-A": "no stage named “delex”",
	} {
		b.openPasted(text)
		assert.Contains(t, b.text(part("share-status")), message)
		assert.Equal(t, "stage3 v1-2w-A-slowA", b.run(), "a refusal keeps the game")
	}
}

func TestOpenReadsACommandAsTheCommandDoes(t *testing.T) {
	b := open(t, "")
	for _, line := range []string{
		"replay --ascii stage4 v1-2w-A-A",
		"--ascii replay stage4 --against stage5 v1-2w-A-A",
		"replay --against=stage5 stage 4 v1 2w A A",
		"replay --against stage 5 4 v1-2w -A -A",
		"replay ./stage4_uuid/ “v1-2w-a-b”",
		"replay beyond/stage6_watchdog/lock.go v1-2w-A --ascii",
		"ｒｅｐｌａｙ ｓｔａｇｅ４ ｖ１－２ｗ－Ａ－Ｂ",
		"replay stage4 v1、2w、A、B",
		"replay ——ascii stage4 v1-2w-A。",
		"replay stage4 v1-2w-1s-turns1-TTL300-A1-a1-expire1",
	} {
		want, err := locklab[struct{ Lock, Schedule string }](strings.Fields(line)...)
		if !assert.NoError(t, err) {
			continue
		}
		b.click(`[data-stage="stage1"]`)
		b.openPasted("locklab " + line)
		assert.Equal(t, want.Lock+" "+want.Schedule, b.run(), line)
	}
}

func TestWhatExplorePrintsPlaysUntilTheThirdWorker(t *testing.T) {
	b := open(t, "")
	for _, args := range []string{"stage3", "stage4", "stage3 --faults slow --show foreign-unlock"} {
		output, err := exec.Command(filepath.Join(folder, "locklab"), strings.Fields("explore "+args)...).Output()
		require.NoError(t, err)
		line := regexp.MustCompile(`.*locklab replay \w+ v1-3w-.*`).Find(output)
		require.NotNil(t, line, "%s", output)

		b.openPasted(string(line))
		assert.Regexp(t, "You broke it.* · The playground has only A and B, so it stops before “C”", b.text(part("status")), args)
		assert.Contains(t, b.requireSameReplay(), "foreign-unlock")
		b.play("B")
		assert.NotContains(t, b.text(part("status")), "only A and B")
	}
}

func TestALinkFromDiskNamesNoPathAndSaysHowToOpenIt(t *testing.T) {
	link := open(t, "#play/stage3/v1-2w-A").text(part("link"))
	assert.NotContains(t, link, filepath.Base(folder))
	assert.Contains(t, link, "paste this into Open: #play/stage3/foreign-unlock/v1-2w-A")
}

func TestAGameComesBack(t *testing.T) {
	b := newTab(t)
	for name, replace := range map[string]func(){
		"Solution":       func() { b.click(part("solution")) },
		"Solution twice": func() { b.click(part("solution")); b.click(part("solution")) },
		"Open":           func() { b.openPasted("locklab replay stage4 v1-2w-B-B") },
	} {
		for way, comeBack := range map[string]func(){"Undo": func() { b.click(part("undo")) }, "Back": b.back} {
			b.load(page.URL + "#play/stage3")
			b.play("A", "slowA")
			replace()
			require.NotContains(t, b.run(), "slowA")
			assert.Contains(t, b.text(part("status")), "Undo brings back")
			comeBack()
			assert.Equal(t, "stage3 v1-2w-A-slowA", b.run(), "%s, then %s", name, way)
		}
	}
}

func TestAStoryKeepsItsStep(t *testing.T) {
	b := open(t, "#story/stage4/pause")
	b.press(keyArrowRight + keyArrowRight)
	status, address := b.text(part("status")), eval[string](b, "location.href")
	require.Contains(t, status, "Step 3 of")

	b.click(part("replay") + " a")
	b.back()
	assert.Equal(t, status, b.text(part("status")))
	b.load(address)
	assert.Equal(t, status, b.text(part("status")))
}

func TestBackReturnsToThePlaceInAGame(t *testing.T) {
	b := open(t, "#play/stage4")
	b.resize(375, 600)
	b.play("A")
	place := eval[float64](b, shown(part("file"))+`.scrollIntoView({block: "center"}), scrollY`)
	b.click(part("file"))
	b.back()
	assert.InDelta(t, place, eval[float64](b, "scrollY"), 1)
}

func TestAWinByRedoCounts(t *testing.T) {
	b := open(t, "#play/stage1")
	b.click(part("solution"))
	b.press("rrrr")
	require.Contains(t, b.text(part("status")), "You broke it")
	assert.Contains(t, b.text(`[data-stage="stage1"]`), "✓")
}

func TestAChallengeThatCannotBeWonSaysWhy(t *testing.T) {
	for stage, why := range map[string]string{"stage5": "A script is one step", "stage7": "higher number"} {
		b := open(t, "#play/"+stage+"/v1-2w-A-A-A-B-B-B")
		assert.Regexp(t, "The run is over.*There may be no way to win", b.text(part("status")))
		b.click(part("solution"))
		assert.Regexp(t, "cannot be won.*"+why+".*2 workers", b.text(part("status")))
	}
}

func TestARefusalNamesAndRingsTheMoveThatIsDue(t *testing.T) {
	b := newTab(t)
	for _, c := range []struct {
		run, pressed, says string
		due                []string
	}{
		{"stage7/v1-2w-A-pauseA", "t", "the clock waits for B. Next: Step B.", []string{"B"}},
		{"stage7/v1-2w-A-pauseA-B", "B", "B is asleep until time passes. Next: Let time pass.", []string{"t"}},
		{"stage7/v1-2w-A-pauseA-B", "run", "Next: Let time pass.", []string{"t"}},
		{"stage6/v1-2w-A-slowA-B-t-B", "t", "the clock waits for A", []string{"A"}}, // its watchdog, not its work
		{"stage3/v1-2w-A", "t", "Next: Step A or Step B. Or hold a worker up", []string{"A", "B"}},
		{"stage1/v1-2w-A-crashA", "A", "A has crashed. Next: Step B.", []string{"B"}},
		{"stage3/v1-2w-A-pauseA-crashB-t", "t", "A has been held up for as long as the bounds allow", []string{"A"}},
	} {
		b.load(page.URL + "#play/" + c.run)
		b.play(c.pressed)
		assert.Contains(t, b.text(part("status")), c.says, c.run)
		assert.Equal(t, c.due, b.ringed(), c.run)
	}
}

func TestTheStatusTellsAWholeFastForward(t *testing.T) {
	b := open(t, "#play/stage2/v1-2w-A-A-crashA-B-run")
	assert.Regexp(t, `(?s)^300ms pass.*the TTL runs out.*SETNX.*PEXPIRE.*starts work`, b.text(part("status")))

	b.load(page.URL + "#story/stage1/crash")
	b.click(part("end"))
	assert.Contains(t, b.text(part("timeline")), "B repeats SETNX")
}

// inView tells whether all of an element is on the screen.
func (b tab) inView(selector string) bool {
	b.t.Helper()
	return eval[bool](b, `(box => box.top > -1 && box.bottom < innerHeight + 1)(`+shown(selector)+`.getBoundingClientRect())`)
}

// cutOff returns the text of each button and label that does not fit its box.
func (b tab) cutOff() []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(".screen :is(button, a, h2, .next, .lock, .status)")]
		.filter(e => e.checkVisibility() && e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0).map(e => e.innerText)`)
}

func TestAPhoneShowsTheAnswer(t *testing.T) {
	b := newTab(t)
	b.resize(375, 600)
	b.load(page.URL + "#play/stage1")
	b.play("A", "crashA", "B", "run")
	assert.True(t, b.inView(part("status")), "a win")
	b.load(page.URL + "#play/stage1/v1-2w-A-crashA-B-run")
	assert.True(t, b.inView(part("status")), "a link to a win")
	for _, stage := range []string{"stage4", "stage5", "stage7", "stage8", "redlock"} {
		b.click(`[data-stage="` + stage + `"]`)
		assert.Empty(t, b.cutOff(), stage)
		b.click(part("solution"))
		assert.True(t, b.inView(part("status")), stage)
	}

	b.load(page.URL + "#story/stage4/pause")
	for _, button := range []string{"forward", "end", "back"} {
		b.click(part(button))
		for _, selector := range []string{part(button), part("status"), part("timeline"), ".timeline tbody:last-child"} {
			assert.True(t, b.inView(selector), "%s, after %s", selector, button)
		}
	}
}

func TestAProjectorShowsTheWholeGame(t *testing.T) {
	b := open(t, "")
	b.resize(1280, 720)
	for _, size := range []string{"usual", "large"} {
		for stage := 1; stage <= 8; stage++ {
			b.click(fmt.Sprintf(`[data-stage="stage%d"]`, stage))
			b.play("A", "B")
			assert.Empty(t, b.cutOff(), "%s text, stage %d", size, stage)
			for _, selector := range []string{".stages", ".panes", ".timeline tbody:last-child"} {
				assert.True(t, b.inView(selector), "%s text, stage %d: %s", size, stage, selector)
			}
		}
		if size == "large" {
			for _, selector := range []string{".next", ".row > code", ".status code"} {
				assert.GreaterOrEqual(t, b.fontSize(selector), 18.0, selector)
			}
		}
		b.click("#large")
	}
}

// openAltered is open for a copy of the page with some text replaced, in pairs of old and new.
func openAltered(t *testing.T, address string, pairs ...string) tab {
	t.Helper()
	b, name := newTab(t), t.Name()+".html"
	html, err := os.ReadFile(page.File)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.NewReplacer(pairs...).Replace(string(html))), 0o600))
	b.load(strings.TrimSuffix(page.URL, "lab.html") + name + address)
	return b
}

// A real race shows only by chance, so another move takes the word of a second outcome.
func TestEachOutcomeOfARaceHasAButton(t *testing.T) {
	b := openAltered(t, "#play/stage1", `"step":"crashA"`, `"step":"A-or2"`)
	b.play("A-or2")
	assert.Equal(t, "stage1 v1-2w-A-or2", b.run())
	b.openPasted("v1 2w A A or2")
	assert.Equal(t, "stage1 v1-2w-A-A-or2", b.run())
}

func TestKeysAndValuesStayText(t *testing.T) {
	// Stage 3's token, wherever the data has it, becomes markup.
	const hostile, asJSON = `<img src=x onerror=alert(1)>`, `\u003cimg src=x onerror=alert(1)\u003e`
	b := openAltered(t, "#play/stage3/v1-2w-A", `"value":"111"`, `"value":"`+asJSON+`"`, `"name":"lock"`, `"name":"`+asJSON+`"`,
		"SET lock 111 PX", asJSON, `"reply":"OK"`, `"reply":"`+asJSON+`"`)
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
