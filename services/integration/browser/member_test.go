package browser_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

//go:embed testdata/probe.js
var probe string

// member is someone with a key, who uses the signed-in page in a zone that is 5:45 ahead of UTC.
type member struct {
	browser
	*front
}

func newMember(t *testing.T, f *front) member {
	m := member{openBrowser(t), f}
	_, err := chromedp.Call(m.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	require.NoError(t, err)
	m.livesIn("Asia/Kathmandu")
	t.Cleanup(func() {
		f.mishap.Store(nil)
		if t.Failed() {
			text, _ := m.eval("location.hash + ' ' + document.body.innerText") // it is only a hint
			t.Logf("the page shows:\n%.3000s", text)
		}
	})
	return m
}

// livesIn must come before the page is loaded.
func (m member) livesIn(zone string) {
	_, err := chromedp.Call(m.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
	require.NoError(m.t, err)
}

func (m member) run(script string, args ...any) {
	m.t.Helper()
	_, err := m.eval(fmt.Sprintf(script, args...))
	require.NoError(m.t, err)
}

func (m member) holds(condition string, args ...any) {
	m.t.Helper()
	m.await("Boolean("+fmt.Sprintf(condition, args...)+")", "true")
}

func (m member) settles() { m.t.Helper(); m.holds("probe.isIdle()") }

// signsIn loads the page if need be, and signs out whoever was signed in.
func (m member) signsIn(key string) {
	m.t.Helper()
	if at, _ := m.eval("location.href"); at == "about:blank" {
		m.do(chromedp.Navigate(m.url + "/manage"))
	} else if signedIn, _ := m.eval(`Boolean(document.querySelector("#who"))`); signedIn == "true" {
		m.presses("Sign out")
	}
	m.types("API key", key+"\r")
	m.holds(`document.querySelector("#who") && probe.isIdle()`)
}

// opens goes to an address within the page, such as "links?q=a", even if the page is there already.
func (m member) opens(address string) {
	m.t.Helper()
	m.run(`history.pushState(null, "", %q), dispatchEvent(new PopStateEvent("popstate"))`, "#/"+address)
	m.settles()
}

// spot returns the place of a button or a link.
func (m member) spot(words string) (x, y float64) {
	m.t.Helper()
	require.NoError(m.t, rig.AwaitFor(rig.Patience/3, func() error {
		place, err := m.eval(fmt.Sprintf("probe.spot(%q)", words))
		if err == nil {
			_, err = fmt.Sscan(place, &x, &y)
		}
		return err
	}), "nothing to press says %q", words)
	return x, y
}

// presses clicks each in turn, once the page has nothing under way that could move it.
func (m member) presses(words ...string) {
	m.t.Helper()
	for _, next := range words {
		m.settles()
		m.do(chromedp.MouseClickXY(m.spot(next)))
	}
}

// types replaces the text of the control with this label. Text that ends in "\r" is followed by Enter.
func (m member) types(label, text string) {
	m.t.Helper()
	m.holds(`((c) => (c.focus(), c.select(), c == document.activeElement))(probe.control(%q))`, label)
	text, enter := strings.CutSuffix(text, "\r")
	_, err := chromedp.Call(m.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(m.t, err)
	if enter {
		// As from a keyboard, and unlike from chromedp.KeyEvent, no character follows a key that the page has handled.
		_, err = chromedp.Call(m.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: '\r'})
		require.NoError(m.t, err)
	}
}

// picks sets a list, a date or a time, whose keys differ from one system to the next.
func (m member) picks(label, value string) {
	m.t.Helper()
	m.holds(`((c) => (c.value = %[2]q, c.value == %[2]q && c.dispatchEvent(new Event("input", {bubbles: true}))))(probe.control(%[1]q))`, label, value)
}

func (m member) reads(texts ...string) {
	m.t.Helper()
	for _, text := range texts {
		m.holds("probe.text().includes(%q)", text)
	}
}

// readsSoon is for what the server may show only after a moment. It opens the address until the text is there.
func (m member) readsSoon(address, text string) {
	m.t.Helper()
	require.NoError(m.t, rig.Await(func() error {
		m.opens(address)
		if all, err := m.eval("probe.text()"); err != nil || !strings.Contains(all, text) {
			return fmt.Errorf("%s lacks %q", address, text)
		}
		return nil
	}))
}

// lists waits until the elements that can be seen have these texts.
func (m member) lists(selector string, texts ...string) {
	m.t.Helper()
	m.await(fmt.Sprintf("probe.texts(%q)", selector), strings.Join(texts, " | "))
}

// isTold waits for a message at the window's edge that starts like this.
func (m member) isTold(text string) {
	m.t.Helper()
	m.holds(`document.querySelector("#toast").textContent.startsWith(%q)`, text)
}

// isRefused waits for one error, in view. One about a control starts with its label, and that control has the focus.
func (m member) isRefused(text string) { m.t.Helper(); m.await("probe.alerts()", text) }

// inspects checks that a screen's controls all have names, and that it fits each size.
func (m member) inspects(name string) {
	m.t.Helper()
	m.settles()
	m.await("probe.nameless()", "")
	m.look(name)
}
