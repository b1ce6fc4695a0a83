package clicks

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/mileusna/useragent"
)

// visitor is a kind of client. An empty field is unknown, and a bot has no other fields.
type visitor struct {
	bot                                    bool
	browser, device, referrerHost, country string
}

var (
	// browsers is a closed list, since the library takes any name that a client gives itself.
	browsers = []string{
		useragent.Chrome, useragent.Safari, useragent.Firefox, useragent.Edge, useragent.Opera, useragent.OperaMini,
		useragent.OperaTouch, useragent.Vivaldi, useragent.SamsungBrowser, useragent.InternetExplorer,
		useragent.FacebookApp, useragent.InstagramApp, useragent.TiktokApp, "curl", "Wget",
	}
	// botMarks catch the link-preview fetchers and crawlers that the library takes for browsers.
	botMarks = []string{"bot/", "bot-", "crawler", "spider", "preview", "externalhit", "embedly", "iframely", "cardyb"}
)

func parseUserAgent(header string) visitor {
	agent, lower := useragent.Parse(header), strings.ToLower(header)
	marked := slices.ContainsFunc(botMarks, func(mark string) bool { return strings.Contains(lower, mark) })
	if agent.Bot || marked || strings.HasPrefix(lower, "whatsapp") {
		return visitor{bot: true}
	}
	var v visitor
	if i := slices.Index(browsers, agent.Name); i >= 0 {
		v.browser = browsers[i]
	}
	switch {
	case agent.Tablet:
		v.device = "Tablet"
	case agent.Mobile:
		v.device = "Phone"
	case agent.Desktop:
		v.device = "Desktop"
	}
	return v
}

// referrerHost returns a domain name or "". An IP address is left out: it may be the visitor's own.
func referrerHost(referer string) string {
	_, host, _ := strings.Cut(strings.ToLower(referer), "://")
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
	if _, err := netip.ParseAddr(host); err == nil || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return ""
	}
	return strings.Clone(strings.TrimPrefix(host, "www."))
}

// countryCode returns two capital letters or "". Proxies send XX when they don't know.
func countryCode(header string) string {
	code := strings.ToUpper(header)
	if len(code) != 2 || code == "XX" || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return ""
	}
	return code
}
