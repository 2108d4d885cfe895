package browsertest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (b tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText)`, selector))
}

func TestRedlockBreaksWithoutTouchingAWorker(t *testing.T) {
	for _, width := range []int{1280, 375} {
		b := newTab(t)
		b.resize(width, 800)
		b.load(page.URL)
		b.click(`[data-stage="redlock"]`)
		assert.Contains(t, b.text("h1"), "Break Redlock without touching a worker")
		assert.Empty(t, b.texts(".worker .fault"))
		assert.Len(t, b.texts(".board .fault"), 9)
		assert.Equal(t, []string{"#", "A", "S1", "S2", "S3", "B"}, b.texts(".timeline thead th"))

		b.play("A", "A", "B", "failover2")
		assert.Equal(t, []string{"S1: A’s key", "S2: free", "S3: free"}, b.texts(".server b"))
		b.play("B", "B", "A")
		assert.Equal(t, []string{"S1: A’s key", "S2: B’s key", "S3: B’s key"}, b.texts(".server b"))
		assert.Contains(t, b.text(part("status")), "You broke it")
		assert.Equal(t, []string{"overlap"}, b.requireSameReplay())
		assert.False(t, eval[bool](b, "document.documentElement.scrollWidth > innerWidth"))

		b.click(`[data-stage="stage3"]`)
		assert.Empty(t, b.texts(".server"))
		assert.Equal(t, []string{"#", "A", "Redis", "B"}, b.texts(".timeline thead th"))
	}
}

// Both workers then sleep, and the command's Redlock would wake them in a random order.
func TestASplitVoteReplays(t *testing.T) {
	b := open(t, "#play/redlock")
	b.play("A", "down2", "A", "B", "B", "t", "B", "A", "A", "A", "B", "B", "t", "A", "B", "t", "B", "A")
	assert.Equal(t, "S2: down", b.texts(".server b")[1])
	assert.Equal(t, []string{"down"}, b.texts(".timeline .chip.down"))
	command := b.text(part("command"))
	require.Contains(t, command, "-sleepA100-sleepB100-t-B-A")
	assert.Empty(t, b.requireSameReplay())

	link := b.text(part("link"))
	b.load(page.URL)
	b.openPasted(link)
	assert.Equal(t, command, b.text(part("command")))
}

func TestRedlocksLessonHasAColumnForEachServer(t *testing.T) {
	b := open(t, "#read/redlock")
	assert.Equal(t, []string{"#", "A", "S1", "S2", "S3", "B"}, b.texts("figure thead th")[:6])
	assert.Contains(t, b.text("figure"), "✗ overlap")
	assert.Len(t, b.texts("figcaption"), len(b.texts("figure")))
}
