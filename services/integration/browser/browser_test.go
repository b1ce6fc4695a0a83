// Package browser_test uses the web page in headless Chromium, as a person would.
package browser_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each screen, on a desktop and a phone, light and dark")

type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser opens a window that shares no storage with any other. It fails the test at any exception, or breach of the
// Content-Security-Policy.
func openBrowser(t *testing.T) browser {
	ctx, cancel := context.WithTimeout(chromium, 3*rig.Patience)
	ctx, closeWindow := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeWindow()
		cancel()
		listening.Wait()
	})
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1180, 760))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if strings.Contains(m.Text, "net::ERR_") { // some tests cause these, and in the others they explain a failure
				t.Log(m.Text)
			}
			assert.False(t, m.IsException() || m.Type == "error" && m.Source != "network", m.Text)
		}
	})
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) eval(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
}

// await waits until a JavaScript expression has this value.
func (b browser) await(expression, want string) {
	b.t.Helper()
	require.NoError(b.t, rig.AwaitFor(rig.Patience/3, func() error {
		got, err := b.eval(expression)
		if err == nil && got != want {
			return fmt.Errorf("%s is %q, not %q", expression, got, want)
		}
		return err
	}))
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.innerText", selector), text)
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// enter types over what a field has. Text that ends in "\r" submits its form.
func (b browser) enter(selector, text string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)))
	_, err := b.eval("document.activeElement.select?.()")
	require.NoError(b.t, err)
	b.do(chromedp.KeyEvent(text))
}

// look checks that the screen fits a phone as well as a desktop, and takes pictures if asked to.
func (b browser) look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "dark", 360, 720}, {"phone", "light", 360, 720}, {"desktop", "dark", 1180, 760}, {"desktop", "light", 1180, 760}} {
		if *screenshots == "" && screen.scheme == "dark" { // colours don't change what fits
			continue
		}
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		require.NoError(b.t, err)
		b.await("document.documentElement.scrollWidth <= innerWidth && [...document.images].every((i) => i.complete)", "true")
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.name+"-"+screen.scheme+".png"), picture, 0o600))
		}
	}
}
