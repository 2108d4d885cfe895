package browsertest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

var fiveLessons = []string{"stage1", "stage2", "stage3", "stage4", "stage5"}

// visit goes to an address as a link does.
func (b tab) visit(address string) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf(`new Promise(done => { addEventListener("hashchange", () => done(true), {once: true}); location.hash = %q; })`, address))
	b.settle()
}

// each applies a function of JavaScript to every element that matches and can be seen.
func each[T any](b tab, selector, function string) []T {
	b.t.Helper()
	return eval[[]T](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(%s)`, selector, function))
}

func (b tab) fontSize(selector string) float64 {
	b.t.Helper()
	return eval[float64](b, `parseFloat(getComputedStyle(`+shown(selector)+`).fontSize)`)
}

// A zoom leaves the page fewer CSS pixels, so a font that followed them would undo it.
func TestTheSizeOfTextIsLeftToTheZoom(t *testing.T) {
	b := open(t, "#compare")
	b.resize(1920, 1080)
	size := b.fontSize(".row code")
	b.resize(1280, 720)
	assert.Equal(t, size, b.fontSize(".row code"))
}

func TestLargeTextSuitsAProjectorAndIsRemembered(t *testing.T) {
	b := open(t, "")
	b.resize(1280, 720)
	b.click("#large")
	b.load(page.URL + "#compare/stage4/stage5")
	assert.GreaterOrEqual(t, b.fontSize(".row code"), 18.0)
	assert.GreaterOrEqual(t, b.fontSize(".number"), 16.0)
	tops := each[float64](b, ".diff .same", "e => e.offsetTop")
	assert.Equal(t, tops[0], tops[1], "the two stages are side by side")

	b.visit("#read/stage4")
	for _, code := range []string{"pre code", ".arrow", ".against code"} {
		assert.GreaterOrEqual(t, b.fontSize(code), 18.0, code)
	}
	b.click("#large")
	assert.Less(t, b.fontSize("pre code"), 18.0)
}

func TestEachDiagramOfTheLessonsFitsAScreen(t *testing.T) {
	b := open(t, "")
	b.click("#large")
	for _, width := range []int{1280, 375} {
		b.resize(width, 720)
		for _, lesson := range fiveLessons {
			b.visit("#read/" + lesson)
			heights := each[int](b, "figure, .against", "e => e.offsetHeight")
			assert.Len(t, heights, 2, lesson)
			for _, height := range heights {
				assert.LessOrEqual(t, height, 720, "%s, %d px wide", lesson, width)
			}
		}
		b.click("#large")
	}
}

func TestADiagramFoldsRetriesAndNumbersThem(t *testing.T) {
	b := open(t, "#read/stage5")
	assert.Regexp(t, `(?s)NX\s+→ OK.*4-8.*B repeats SET 2 times`, b.text("figure"))
}

func TestTheTwoEndingsStandSideBySide(t *testing.T) {
	b := open(t, "#read/stage4")
	const endings = ".against tr:last-child td"
	texts, tops := each[string](b, endings, "e => e.innerText"), each[float64](b, endings, "e => e.getBoundingClientRect().top")
	assert.Contains(t, texts[0], "✗ foreign-unlock")
	assert.Contains(t, texts[1], "release script")
	assert.Equal(t, tops[0], tops[1])
	assert.Contains(t, b.text(".against + details"), `redis.call("DEL"`)
}

func TestBackReturnsToThePlaceInALesson(t *testing.T) {
	for _, address := range []string{"#read/stage4", "#read/stage4/the-code"} {
		b := open(t, address)
		const link = `article a[href^="#source/stage4"]`
		place := eval[float64](b, shown(link)+`.scrollIntoView({block: "center"}), scrollY`)
		assert.Greater(t, place, 1000.0)
		b.click(link)
		assert.Zero(t, eval[float64](b, "scrollY"))
		b.back()
		assert.InDelta(t, place, eval[float64](b, "scrollY"), 1, address)
	}
}

func TestAPhoneHidesNothingOfALessonWithoutASign(t *testing.T) {
	b := open(t, "")
	b.resize(375, 740)
	const inView = "e => (box => box.left >= 0 && box.right <= innerWidth)(e.getBoundingClientRect())"
	for _, lesson := range append(fiveLessons, "recap", "zh/stage5", "side-by-side") {
		b.visit("#read/" + lesson)
		assert.Equal(t, []bool{true}, each[bool](b, `#read-view nav [aria-current="true"]`, inView), lesson)
		assert.NotContains(t, each[bool](b, "article pre, article figure, .against", "e => e.scrollWidth > e.clientWidth"), true, lesson)
		assert.NotContains(t, each[bool](b, "article pre", inView), false, lesson)
		assert.NotContains(t, each[string](b, "pre code > span", "e => e.textContent"), "  \n", "%s has a hole", lesson)
		unsigned := `e => e.scrollWidth > e.clientWidth && getComputedStyle(e).backgroundImage === "none"`
		assert.NotContains(t, each[bool](b, "article table, #read-view nav", unsigned), true, lesson)
	}
	assert.Equal(t, []bool{true, true, true}, each[bool](b, "article table:nth-of-type(2) th", inView), "the commands of a release")
}

func TestCompareShowsEveryFileAndKeepsTheAnswerBack(t *testing.T) {
	b := open(t, "#compare/stage7/stage8")
	assert.Regexp(t, `(?s)stage8_queue/scripts\.go.*redis\.NewScript`, b.text(".diff"))

	b.visit("#compare/stage3/stage4")
	assert.NotRegexp(t, "Package stage4|import|foreign-unlock", b.text("#compare-view"))
	b.click("#compare-view input")
	b.click("#compare-view summary")
	assert.Regexp(t, "(?s)Package stage4.*foreign-unlock", b.text("#compare-view"))

	b.click("#compare-view input")
	b.visit("#compare/stage4/stage5")
	assert.NotContains(t, b.text("#compare-view"), "foreign-unlock", "the next vote")
}

func TestAVoteSeesTheWholeChange(t *testing.T) {
	b := open(t, "#compare/stage3/stage4")
	b.resize(1280, 720)
	b.click("#large")
	bottoms := each[float64](b, ".diff .side-1", `e => /rdb\.Del/.test(e.innerText) ? e.getBoundingClientRect().bottom : 0`)
	assert.Positive(t, slices.Max(bottoms))
	assert.LessOrEqual(t, slices.Max(bottoms), 720.0, "the DEL after the check")
}

func TestCompareSuitsAZoomAndAPhone(t *testing.T) {
	b := open(t, "#compare/stage3/stage4")
	b.resize(853, 480) // 1280 x 720 at 150%
	tops := each[float64](b, ".diff h2", "e => e.offsetTop")
	assert.Equal(t, tops[0], tops[1], "the two stages are side by side")

	b.resize(375, 667)
	assert.Greater(t, slices.Min(each[int](b, ".pickers select", "e => e.offsetWidth")), 330, "room for a stage's name")
	assert.Equal(t, []string{"− stage3_atomic/lock.go", "+ stage4_uuid/lock.go"}, each[string](b, ".diff h2", "e => e.innerText"))
}

func TestTheContentsFollowTheManual(t *testing.T) {
	b := open(t, "#read")
	assert.Equal(t,
		[]string{"Lessons", "stage1", "stage2", "stage3", "stage4", "stage5", "side-by-side", "recap", "Beyond", "stage6"},
		each[string](b, "#read-view nav > *", `e => e.hash?.replace("#read/", "") ?? e.textContent`)[:10])
}

func TestChineseIsKeptUntilTheReaderLeavesIt(t *testing.T) {
	b := open(t, "#read/stage1")
	language := func() string { return eval[string](b, shown("article")+".lang") }
	b.click(".language")
	b.click(`article a[href="#read/zh/stage2"]`)
	assert.Equal(t, "zh-Hans", language())
	assert.Regexp(t, `\p{Han}`, b.text("article .primary"))
	assert.Equal(t, b.text("h1"), b.text(`#read-view nav [aria-current="true"]`))

	b.load(page.URL + "#read/stage6")
	assert.Equal(t, "en", language(), "it has no translation")
	b.click(`#read-view nav [href="#read/stage3"]`)
	assert.Equal(t, "#read/zh/stage3", eval[string](b, "location.hash"))

	b.click(".language")
	b.load(page.URL + "#read/stage3")
	assert.Equal(t, "en", language())
}
