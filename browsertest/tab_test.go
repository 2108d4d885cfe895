package browsertest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tab is a user at the page. Its test fails if the page logs anything or makes a request.
type tab struct {
	t    *testing.T
	user string // has storage of its own
	id   string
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
		t.Skip("needs a browser: set LOCKLAB_INTEGRATION=1")
	}
}

func newTab(t *testing.T) tab {
	t.Helper()
	needBrowser(t)
	b := tab{t: t}
	b.user = call[struct{ UserContext string }](b, "browser.createUserContext", object{}).UserContext
	t.Cleanup(func() {
		b.do("browser.removeUserContext", object{"userContext": b.user})
		assert.Empty(t, complaints())
	})
	return b.another()
}

// another opens one more tab for the same user.
func (b tab) another() tab {
	b.t.Helper()
	b.id = call[struct{ Context string }](b, "browsingContext.create", object{"type": "tab", "userContext": b.user}).Context
	b.do("session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}, "contexts": []string{b.id}})
	b.resize(1366, 768)
	return b
}

var offline = regexp.MustCompile(`^(data:|about:blank|file:[^#]*\.html(#|$))`)

// complaints returns what the pages have logged or requested since the last call.
func complaints() (found []string) {
	for _, e := range browser.events {
		if e.Request.URL == "" {
			found = append(found, "logged "+e.Text)
		} else if !offline.MatchString(e.Request.URL) {
			found = append(found, "requested "+e.Request.URL)
		}
	}
	browser.events = nil
	return found
}

func call[T any](b tab, method string, params object) (result T) {
	b.t.Helper()
	reply, err := browser.send(method, params)
	require.NoError(b.t, err)
	require.NoError(b.t, json.Unmarshal(reply, &result))
	return result
}

func (b tab) do(method string, params object) {
	b.t.Helper()
	call[struct{}](b, method, params)
}

// load opens a URL afresh, even if only its part after # is new.
func (b tab) load(url string) {
	b.t.Helper()
	for _, url := range []string{"about:blank", url} {
		b.do("browsingContext.navigate", object{"context": b.id, "url": url, "wait": "complete"})
	}
}

// eval runs JavaScript in the page, and returns its value, which may be promised.
func eval[T any](b tab, script string) (result T) {
	b.t.Helper()
	target := object{"context": b.id}
	ran := call[struct {
		Result           json.RawMessage
		ExceptionDetails struct{ Text string }
	}](b, "script.evaluate", object{"expression": script, "target": target, "awaitPromise": true})
	require.Empty(b.t, ran.ExceptionDetails.Text, script)
	// The protocol has a notation of its own for values, which the browser can turn into JSON.
	plain := call[struct{ Result struct{ Value string } }](b, "script.callFunction", object{
		"functionDeclaration": "JSON.stringify", "arguments": []json.RawMessage{ran.Result}, "target": target, "awaitPromise": false,
	})
	require.NoError(b.t, json.Unmarshal([]byte(plain.Result.Value), &result), "%s gave %s", script, ran.Result)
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
	b.input("pointer", object{"type": "pointerMove", "x": at[0], "y": at[1]},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (b tab) input(device string, actions ...object) {
	b.t.Helper()
	b.do("input.performActions", object{"context": b.id, "actions": []object{{"type": device, "id": device, "actions": actions}}})
	b.settle()
}

// WebDriver's codes for the keys that print nothing.
const (
	keyTab        = "\uE004"
	keyEnter      = "\uE006"
	keyControl    = "\uE009"
	keyArrowRight = "\uE014"
	keyArrowDown  = "\uE015"
)

func keyDown(key string) object { return object{"type": "keyDown", "value": key} }
func keyUp(key string) object   { return object{"type": "keyUp", "value": key} }

func (b tab) press(keys string) {
	b.t.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, keyDown(string(key)), keyUp(string(key)))
	}
	b.input("key", actions...)
}

// paste presses Ctrl+V.
func (b tab) paste() {
	b.t.Helper()
	b.input("key", keyDown(keyControl), keyDown("v"), keyUp("v"), keyUp(keyControl))
}

func (b tab) focus(selector string) {
	b.t.Helper()
	eval[bool](b, shown(selector)+".focus(), true")
}

// resize sets the size of the viewport, in CSS pixels.
func (b tab) resize(width, height int) {
	b.t.Helper()
	b.do("browsingContext.setViewport", object{"context": b.id, "viewport": object{"width": width, "height": height}})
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
	picture := call[struct{ Data []byte }](b, "browsingContext.captureScreenshot", object{"context": b.id})
	require.NoError(b.t, os.WriteFile(path, picture.Data, 0o644))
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

// waitFor returns when a JavaScript condition holds.
func (b tab) waitFor(condition string) {
	b.t.Helper()
	require.True(b.t, eval[bool](b, `(async () => {
		for (const end = Date.now() + 60_000; Date.now() < end; await new Promise(requestAnimationFrame)) {
			if (`+condition+`) return true;
		}
		return false;
	})()`), condition)
}
