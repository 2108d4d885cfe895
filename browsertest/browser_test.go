package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What all tests share. It stays zero without LOCKLAB_INTEGRATION=1.
var (
	folder  string // outside the repository; holds the command and its page
	page    struct{ File, URL string }
	browser context.Context
)

func TestMain(m *testing.M) {
	if os.Getenv("LOCKLAB_INTEGRATION") != "1" {
		m.Run()
	} else if err := withBrowser(m.Run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBrowser(run func() int) (err error) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	if folder, err = os.MkdirTemp("", "locklab-browser"); err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is only scratch
	if output, err := exec.Command("go", "build", "-C", "..", "-o", folder, "./cmd/locklab").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if page, err = locklab[struct{ File, URL string }]("site", "-o", "lab.html"); err != nil {
		return err
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	defer stopAllocator()
	var stop context.CancelFunc
	browser, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(browser); err != nil {
		return err
	}
	run()
	return nil
}

// locklab runs the command, and returns what it prints with --json.
func locklab[T any](args ...string) (result T, err error) {
	command := exec.Command(filepath.Join(folder, "locklab"), append(args, "--json")...)
	command.Dir, command.Stderr = folder, os.Stderr
	output, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("locklab %v: %w", args, err)
	}
	return result, json.Unmarshal(output, &result)
}

// tab is a user at the page. Its test fails if the page logs anything or makes a request.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// open loads the page at the address that follows #.
func open(t *testing.T, address string) tab {
	t.Helper()
	b := newTab(t)
	b.load(page.URL + address)
	return b
}

func needBrowser(t *testing.T) {
	t.Helper()
	if browser == nil {
		t.Skip("needs Chromium: set LOCKLAB_INTEGRATION=1")
	}
}

func newTab(t *testing.T) tab {
	t.Helper()
	needBrowser(t)
	ctx, closeTab := chromedp.NewContext(browser)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1366, 768)))
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	var watchers sync.WaitGroup
	watchers.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("the page logged: %v", message)
		}
	})
	watchers.Go(func() {
		for request, err := range requests {
			if err != nil {
				return
			}
			assert.Regexp(t, `^(data:|about:blank|file:.*\.html$)`, request.Request.URL)
		}
	})
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(func() {
		// The next test must start with no challenge solved and no theme chosen.
		assert.NoError(t, chromedp.Do(limited, chromedp.Evaluate[chromedp.Void]("localStorage.clear()")))
		cancel()
		closeTab()
		watchers.Wait()
	})
	return tab{t, limited}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load opens a URL afresh, even if only its part after # is new.
func (b tab) load(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func eval[T any](b tab, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return result
}

// shown is the script for the first element that matches and can be seen.
func shown(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility())`, selector)
}

func part(name string) string { return `[data-part="` + name + `"]` }

func (b tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, `(e => e.value ?? e.innerText)(`+shown(selector)+`)`)
}

// click uses the mouse, so it misses an element that another one covers.
func (b tab) click(selector string) {
	b.t.Helper()
	at := eval[[2]float64](b, `(e => {
		e.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+shown(selector)+`)`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.settle()
}

// Keys for press, besides the printable ones.
const (
	keyTab        = kb.Tab
	keyEnter      = kb.Enter
	keyArrowRight = kb.ArrowRight
	keyArrowDown  = kb.ArrowDown
)

func (b tab) focus(selector string) {
	b.t.Helper()
	eval[bool](b, shown(selector)+".focus(), true")
}

// resize sets the size of the viewport, in CSS pixels.
func (b tab) resize(width, height int) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(int64(width), int64(height)))
	b.settle()
}

// back presses the browser's Back button, to an earlier address of the same page.
func (b tab) back() {
	b.t.Helper()
	eval[bool](b, `new Promise(done => { addEventListener("popstate", () => done(true), {once: true}); history.back(); })`)
	b.settle()
}

// screenshot writes what the viewport shows to a PNG file.
func (b tab) screenshot(path string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(path, picture, 0o644))
}

func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
	b.settle()
}

// settle waits for a frame, by which a link has been followed.
func (b tab) settle() {
	b.t.Helper()
	eval[bool](b, `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
}

func (b tab) play(steps ...string) {
	b.t.Helper()
	for _, step := range steps {
		b.click(`[data-step="` + step + `"]`)
	}
}
