package browsertest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Browsers differ most in what they allow a page that was opened from disk.

func TestWhatIsCopiedOpensForSomebodyElse(t *testing.T) {
	for _, what := range []string{"link", "command"} {
		t.Run(what, func(t *testing.T) {
			sender := open(t, "#play/stage4/v1-2w-A-A")
			require.Equal(t, "file:", eval[string](sender, "location.protocol"))
			sender.click(`[data-copy="` + what + `"]`)
			sender.waitFor(shown(part("share-status")) + "?.innerText")
			require.Contains(t, sender.text(part("share-status")), "Copied")
			copied, timeline := sender.text(part(what)), sender.text(part("timeline"))

			receiver := open(t, "#play/stage1")
			receiver.click(part("pasted"))
			receiver.paste()
			require.Equal(t, copied, receiver.text(part("pasted")))
			receiver.press(keyEnter)
			assert.Equal(t, timeline, receiver.text(part("timeline")))
		})
	}
}

func TestAWinIsStoredForItsUserAlone(t *testing.T) {
	const stage1 = `[data-stage="stage1"]`
	b := open(t, "#play/stage1")
	b.play("A", "crashA", "B", "run")

	b = b.another()
	b.load(page.URL)
	assert.Contains(t, b.text(stage1), "✓")
	assert.NotContains(t, open(t, "").text(stage1), "✓")
}
