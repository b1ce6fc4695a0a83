package agent

import (
	"bytes"
	"slices"
	"strings"
)

func classify(header []byte) Agent {
	lower := string(bytes.ToLower(header))
	words := strings.FieldsFunc(lower, func(r rune) bool { return r < 'a' || r > 'z' })
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	var a Agent
	switch {
	case has("ipad"):
		a.System, a.Device = IOS, Tablet
	case has("iphone ipod"):
		a.System, a.Device = IOS, Phone
	case has("android") && has("mobile"):
		a.System, a.Device = Android, Phone
	case has("android"):
		a.System, a.Device = Android, Tablet
	case has("windows"):
		a.System, a.Device = Windows, Desktop
	case has("macintosh"):
		a.System, a.Device = MacOS, Desktop
	case has("cros"):
		a.System, a.Device = ChromeOS, Desktop
	case has("linux"):
		a.System, a.Device = Linux, Desktop
	}
	shaped := has("mozilla opera") && has("applewebkit gecko msie presto") || len(words) > 0 && (words[0] == "curl" || words[0] == "wget")
	a.Bot = !shaped || slices.ContainsFunc([]string{"bot", "crawl", "spider", "preview", "http", "externalhit", "headless"}, func(mark string) bool {
		return strings.Contains(strings.ReplaceAll(lower, "cubot", ""), mark)
	})
	for i, browser := range browsers {
		if !a.Bot && has(browser.words) {
			a.Browser = Browser(i + 1)
			break
		}
	}
	return a
}
