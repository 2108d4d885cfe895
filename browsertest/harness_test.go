package browsertest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The other tests rely on these checks, which a browser could silently skip.

func TestLogsErrorsAndRequestsAreNoticed(t *testing.T) {
	b := newTab(t)
	const html = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
		<script>console.warn("a warning"); throw new Error("an error")</script><img src="SERVER/picture">`
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "noisy.html"), []byte(strings.Replace(html, "SERVER", server.URL, 1)), 0o600))
	b.load(strings.TrimSuffix(page.URL, "lab.html") + "noisy.html")
	b.settle()
	assert.ElementsMatch(t, []string{"logged a warning", "logged Error: an error", "requested " + server.URL + "/picture"}, complaints())
}

func TestAPhoneHasAPhonesWidth(t *testing.T) {
	b := open(t, "#read/stage1")
	b.resize(375, 667)
	assert.Equal(t, []int{375, 375, 667}, eval[[]int](b, "[innerWidth, document.documentElement.clientWidth, innerHeight]"))
}
