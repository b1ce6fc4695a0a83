package browser_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

// underAPath uses a server whose base URL has a path.
func underAPath(t *testing.T) {
	server := rig.NewProcess(t.TempDir(), "serve", append([]string{binary, "serve", "--data", t.TempDir(), "--lookup-timeout=30s"}, rig.Unlimited("serve")...)...)
	base := server.URL() + "/go"
	server.Argv = append(server.Argv, "--base-url", base)
	t.Cleanup(server.Kill)
	require.NoError(t, server.Start())
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<!doctype html><h1>Arrived</h1>"))
	}))
	t.Cleanup(site.Close)
	api, err := client.New(base, rig.AdminKey)
	require.NoError(t, err)
	const awkward = "/a(b)'c'?d={e}|100%"
	for _, asked := range []client.NewLink{
		{Alias: "locked", Password: "open sesame", ForwardQuery: true}, {Alias: "once", MaxVisits: 1},
		{Alias: "soon", StartsAt: time.Date(2100, 3, 4, 12, 0, 0, 0, time.UTC)}, {Alias: "été/2030"},
	} {
		asked.URL = site.URL + awkward
		_, err := api.Create(t.Context(), asked)
		require.NoError(t, err)
	}

	b := openBrowser(t)
	b.do(chromedp.Navigate(base + "/locked?from=mail"))
	b.enter("#password", "wrong\r")
	b.sees("#error", "That is not the password.")
	b.look("password")
	b.enter("#password", "open sesame\r")
	b.await("location.href", site.URL+awkward+"&from=mail")

	b.do(chromedp.Navigate(base + "/once+"))
	b.look("limited")
	b.click("button")
	b.sees("h1", "Arrived")
	b.do(chromedp.Navigate(base + "/once"))
	b.sees("h1", "This link is gone")
	b.do(chromedp.Navigate(base + "/soon"))
	b.await(`document.querySelector("time").innerText.includes("March 4, 2100")`, "true")
	b.look("not-yet")
	b.do(chromedp.Navigate(base + "/été/2030+"))
	b.click(".primary")
	b.await("location.href", site.URL+awkward)
}
