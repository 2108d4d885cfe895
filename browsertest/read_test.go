package browsertest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheMatrixIsTheCommandsAndOpensItsFailures(t *testing.T) {
	b := open(t, "#matrix")
	matrix, err := locklab[struct {
		Cells []struct {
			Lock, Fault string
			Broken      []string
		}
	}]("matrix")
	require.NoError(t, err)
	var want []string
	for _, cell := range matrix.Cells {
		for _, property := range cell.Broken {
			want = append(want, fmt.Sprintf("#story/%s/%s/%s", cell.Lock, cell.Fault, property))
		}
	}
	assert.Equal(t, want, eval[[]string](b, `[...document.querySelectorAll("#matrix-view .broken")].map(a => a.hash)`))

	b.click(`a[href="#story/stage2/crash/deadlock"]`)
	assert.Contains(t, b.text(part("status")), "Step 1 of")
	assert.Contains(t, b.text(part("lock")), "no TTL")
	b.press(keyArrowRight)
	assert.Contains(t, b.text(part("status")), "Step 2 of")
	b.click(part("end"))
	assert.Contains(t, b.text(part("status")), "✗ deadlock")
	b.click(part("replay") + " a")
	assert.Contains(t, b.text(part("status")), "You broke it")
}

func TestALessonDrawsItsDiagramsAndLinksOn(t *testing.T) {
	b := open(t, "#read/stage4")
	assert.Contains(t, b.text(".flowchart"), "GET lock")
	assert.Contains(t, b.text("figure"), "✗ foreign-unlock")
	b.click(`article a[href="#read/stage5"]`)
	assert.Contains(t, b.text("h1"), "Stage 5")
	b.click(`article a[href^="#source/stage5"]`)
	assert.Contains(t, b.text(".code"), "package stage5_lua")
}

func TestAnyTwoStagesCompare(t *testing.T) {
	b := open(t, "#compare/stage2/stage4")
	b.focus("#compare-view label:last-child select")
	b.press(keyArrowDown)
	assert.Equal(t, "#compare/stage2/stage5", eval[string](b, "location.hash"))
	changed := func(class string) string {
		return eval[string](b, `[...document.querySelectorAll(".diff .`+class+`")].map(row => row.innerText).join()`)
	}
	assert.Contains(t, changed("removed"), "PExpire")
	assert.Contains(t, changed("added"), "redis.NewScript")
}

func TestEveryLinkOpensAndFitsAPhone(t *testing.T) {
	b := newTab(t)
	b.resize(360, 740)
	b.load(page.URL)
	result := eval[struct {
		Visited int
		Faults  []string
	}](b, `(async () => {
		const links = new Set(["#matrix"]), faults = [];
		for (const link of links) {
			if (location.hash !== link) {
				await new Promise(done => { addEventListener("hashchange", done, {once: true}); location.hash = link; });
			}
			const root = document.documentElement;
			if (!document.querySelector("#error-view").hidden) faults.push(link + " is dead");
			if (root.scrollWidth > root.clientWidth) faults.push(link + " is too wide");
			if (document.activeElement === document.body) faults.push(link + " drops the focus");
			for (const a of document.querySelectorAll('a[href^="#"]')) links.add(a.hash);
		}
		return {visited: links.size, faults};
	})()`)
	assert.Empty(t, result.Faults)
	assert.Greater(t, result.Visited, 150)
}

func TestTheThemeSwitchesAndIsRemembered(t *testing.T) {
	b := open(t, "")
	background := func() string { return eval[string](b, "getComputedStyle(document.body).backgroundColor") }
	first := background()
	b.click("#theme")
	b.load(page.URL)
	assert.NotEqual(t, first, background())
	b.click("#theme")
	assert.Equal(t, first, background())
}
