package browser_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"image/png"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/datadir"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

func TestThePage(t *testing.T) {
	binary, err := rig.Build(t.TempDir())
	require.NoError(t, err)
	data := t.TempDir()
	server := rig.NewProcess(t.TempDir(), "serve", append([]string{binary, "serve", "--data", data, "--publish-timeout=5s", "--lookup-timeout=5s"}, rig.Unlimited("serve")...)...)
	t.Cleanup(server.Kill)
	require.NoError(t, server.Start())
	// Clicks count only for a link that exists, and the folder opens only while the server is stopped.
	require.Equal(t, http.StatusCreated, server.API("POST", "/links", map[string]string{
		"alias": "spring-sale", "url": "https://shop.example/collections/spring?utm_source=newsletter", "title": "Spring sale",
	}).Status)
	server.Kill()
	pastClicks := addPastClicks(t, data, "spring-sale")
	require.NoError(t, server.Start())
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><h1>%s</h1>", html.EscapeString(r.URL.Path))
	}))
	t.Cleanup(site.Close)

	for name, test := range map[string]func(browser, *rig.Process, string){
		"a visitor": visitor, "a visitor with no JavaScript": visitorWithoutScript, "an owner": owner,
		"an admin": func(b browser, server *rig.Process, _ string) { admin(b, server, pastClicks) },
	} {
		t.Run(name, func(t *testing.T) { test(openBrowser(t), server, site.URL) })
	}
	t.Run("under a path", func(t *testing.T) { underAPath(t, binary) })
	// This comes last, since it leaves a takedown that the admin would see.
	t.Run("a sender", func(t *testing.T) { sender(openBrowser(t), server, site.URL) })
}

func visitor(b browser, server *rig.Process, site string) {
	b.do(chromedp.Navigate(server.URL()))
	b.look("home")
	bookmarklet, err := b.eval(`decodeURIComponent(document.querySelector(".chip").href)`)
	require.NoError(b.t, err)
	b.enter("#url", "ftp://example.com/<b>\r")
	b.await(`document.querySelector("#error") && document.querySelector("#url").value`, "ftp://example.com/<b>")
	b.look("home-refused")

	b.do(chromedp.Navigate(site + "/guide?a=1&b=2#install"))
	_, err = b.eval(fmt.Sprintf("eval(%q)", strings.TrimPrefix(bookmarklet, "javascript:")))
	require.NoError(b.t, err)
	b.sees(".destination", site+"/guide?a=1&b=2#install")
	b.look("shortened")
	short, err := b.eval(`document.querySelector("#short").href`)
	require.NoError(b.t, err)
	drawn, err := chromedp.Run(b.ctx, chromedp.Screenshot(chromedp.CSS(".qr svg")))
	require.NoError(b.t, err)
	assert.Equal(b.t, short, scan(b.t, drawn))
	assert.Equal(b.t, short, scan(b.t, rig.Do("GET", server.URL()+"/qr/"+path.Base(short)+".png", nil, false).Body))
	b.click("[data-copy]")
	b.sees("[data-copy]", "Copied")

	b.do(chromedp.Navigate(short + "+"))
	b.sees(".destination", site+"/guide?a=1&b=2#install")
	b.look("preview")
	b.do(chromedp.Navigate(short))
	b.await("location.href", site+"/guide?a=1&b=2#install")
	b.do(chromedp.Navigate(server.URL() + "/nothing"))
	b.sees("h1", "Nothing here")
	b.look("not-found")
}

func visitorWithoutScript(b browser, server *rig.Process, site string) {
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(b.t, err)
	b.do(chromedp.Navigate(server.URL()))
	b.enter("#url", site+"/plain\r")
	b.sees(".destination", site+"/plain")
	b.await(`document.querySelector("[data-copy]").hidden`, "true")
	b.click("#short")
	b.sees("h1", "/plain")
}

func signIn(b browser, server *rig.Process, key string) {
	b.do(chromedp.Navigate(server.URL() + "/manage"))
	b.enter("[name=key]", key+"\r")
	b.sees("h1", "My links")
}

func owner(b browser, server *rig.Process, site string) {
	var made struct{ Key string }
	require.NoError(b.t, json.Unmarshal(server.API("POST", "/keys", map[string]string{"name": "marketing"}).Body, &made))
	b.do(chromedp.Navigate(server.URL() + "/manage"))
	b.enter("[name=key]", "wrong\r")
	b.sees(".sign-in .notice", "The API key is wrong, or has been revoked.")
	b.look("sign-in")
	signIn(b, server, made.Key)
	b.await(`document.querySelector("[data-admin]").hidden`, "true")

	const title = `<img src=x onerror=alert(1)>`
	b.enter("[name=url]", site+"/first")
	b.enter("[name=title]", title)
	b.do(chromedp.SetValue(chromedp.CSS("[name=expires]"), "2099-05-06T07:08"))
	b.enter("[name=alias]", "Launch\r")
	b.sees("#link-Launch", server.Addr+"/Launch")
	b.click("#link-Launch")
	b.sees("h1", "/first")

	b.do(chromedp.Navigate(server.URL() + "/manage"))
	b.click(".details")
	b.sees("h1", title)
	b.enter(".edit [name=url]", site+"/second\r")
	b.sees(".edit .notice", "Saved.")
	b.await(`document.querySelector("[name=expires]").value`, "2099-05-06T07:08")
	require.NoError(b.t, rig.Await(func() error { return server.Follow("launch").Is(http.StatusFound, site+"/second") }))
	b.click("#short")
	b.sees("h1", "/second")

	awaitClicks(b.t, server, "Launch", 2)
	b.do(chromedp.Navigate(server.URL() + "/manage#/links/Launch"))
	b.sees(".totals dd", "2")
	b.sees(".rankings section:nth-child(2) li", "Chrome\n2")
	b.click(".delete")
	b.look("confirm")
	b.click("dialog .danger")
	b.sees("h1", "My links")
	require.NoError(b.t, rig.Await(func() error { return server.Follow("Launch").Is(http.StatusGone, "") }))
	b.click("#sign-out")
	b.sees("h1", "Sign in")
	b.do(chromedp.Navigate(server.URL() + "/Launch"))
	b.sees("h1", "This link is gone")
	b.look("gone")
}

func admin(b browser, server *rig.Process, pastClicks int) {
	for _, l := range []map[string]any{
		{"alias": "winter", "url": "https://shop.example/collections/winter", "expires_at": "2020-03-01T00:00:00Z", "created_at": "2019-11-01T00:00:00Z", "clicks": 15230},
		{"alias": "prize", "url": "https://login.bad.example/" + strings.Repeat("verify-account/", 30), "created_at": "2020-06-01T00:00:00Z"},
	} {
		require.Equal(b.t, http.StatusCreated, server.API("POST", "/links", l).Status)
	}
	awaitClicks(b.t, server, "spring-sale", pastClicks)
	signIn(b, server, rig.AdminKey)
	b.click(`[href="#/takedowns"]`)
	b.enter("[name=code]", server.URL()+"/prize?from=mail\r")
	b.sees(".rows .name", "prize")
	assert.Equal(b.t, http.StatusGone, server.Follow("prize").Status)
	b.look("takedowns")
	b.click(`#bar [href="#/"]`)
	b.sees(".rows li:nth-child(2) .badge", "Taken down")
	b.look("list")
	b.click(".details")
	b.sees("h1", "Spring sale")
	b.await(`document.querySelectorAll(".chart li:not(.none)").length >= 29`, "true")
	b.look("detail")
	b.do(chromedp.Navigate(server.URL() + "/manage#/links/prize"))
	b.sees(".takedown", "Put back")
	b.click(".takedown")
	b.sees(".takedown", "Take down")
	assert.Equal(b.t, http.StatusFound, server.Follow("prize").Status)
}

func sender(b browser, server *rig.Process, site string) {
	var owned, hash struct{ Code string }
	require.NoError(b.t, json.Unmarshal(server.API("POST", "/links", map[string]string{
		"url": site, "owner": "sender", "external_id": "<b>sms-17", "expires_at": "2099-01-15T12:00:00Z", "purge_at": "2099-02-15T12:00:00Z",
	}).Body, &owned))
	require.NoError(b.t, json.Unmarshal(server.API("POST", "/links", map[string]string{"url": site + "/erased", "kind": "hash"}).Body, &hash))
	require.Equal(b.t, http.StatusNoContent, server.API("DELETE", "/links/"+hash.Code+"?erase=true", nil).Status)
	signIn(b, server, rig.AdminKey)
	b.do(chromedp.Navigate(server.URL() + "/manage#/links/" + owned.Code))
	b.await(`/^External ID <b>sms-17 · To be purged .*2099/.test(document.querySelector("[data-slot=own]")?.innerText)`, "true")
	b.do(chromedp.SetValue(chromedp.CSS(".edit [name=expires]"), "2099-05-06T07:08"))
	b.click(".edit .primary")
	b.await(`document.querySelector(".edit .notice").innerText.includes("purge_at")`, "true")
	b.look("owned")
	b.do(chromedp.Navigate(server.URL() + "/manage#/links/" + hash.Code))
	b.sees(".badge", "Erased")
	b.await(`document.querySelector(".takedown").disabled`, "true")
}

func awaitClicks(t *testing.T, server *rig.Process, code string, want int) {
	require.NoError(t, rig.Await(func() error {
		var stats struct{ Clicks int }
		if err := json.Unmarshal(server.API("GET", "/links/"+code+"/stats", nil).Body, &stats); err != nil || stats.Clicks != want {
			return fmt.Errorf("%s has %d clicks, not %d", code, stats.Clicks, want)
		}
		return nil
	}))
}

func scan(t *testing.T, picture []byte) string {
	decoded, err := png.Decode(bytes.NewReader(picture))
	require.NoError(t, err)
	bitmap, err := gozxing.NewBinaryBitmapFromImage(decoded)
	require.NoError(t, err)
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, nil)
	if err != nil {
		// This reader takes the data of some codes for a corner mark. It then gets the code alone, with no frame to search.
		const frame = 8
		bitmap, err = bitmap.Crop(frame, frame, bitmap.GetWidth()-2*frame, bitmap.GetHeight()-2*frame)
		require.NoError(t, err)
		result, err = qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	}
	require.NoError(t, err)
	return result.GetText()
}

// addPastClicks puts thirty days of made-up clicks in the log, and returns how many are people's.
func addPastClicks(t *testing.T, data, code string) (total int) {
	dir, err := datadir.Open(data, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer dir.Close()
	visitors := []*event.Visitor{
		{Browser: "Safari", Device: "Phone", ReferrerHost: "social.example", Country: "US"},
		{Browser: "Chrome", Device: "Desktop", ReferrerHost: "news.example", Country: "DE"},
		{Browser: "Firefox", Device: "Tablet", ReferrerHost: "mail.example", Country: "JP"},
		{Bot: true},
	}
	for day := range 30 {
		n := uint32(20 + day*3 + day*day%7*9)
		value, err := event.Marshal(&event.Event{Body: &event.Event_Clicks{Clicks: &event.Clicks{
			Source: 1, Sequence: uint64(day + 1), CountedMicros: time.Now().AddDate(0, 0, day-29).UnixMicro(), Visitors: visitors,
			Codes: []string{code, code, code, code}, VisitorIndexes: []uint32{0, 1, 2, 3}, Counts: []uint32{5 * n, 3 * n, n, n / 2},
		}}})
		require.NoError(t, err)
		require.NoError(t, dir.Log.Append(t.Context(), eventlog.Partition{Topic: eventlog.Clicks}, eventlog.Record{Value: value}))
		total += 9 * int(n)
	}
	return total
}
