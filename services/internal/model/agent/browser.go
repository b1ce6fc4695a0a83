package agent

import "slices"

// Browser is a browser, or an app that opens links in a browser of its own. Store its name, since its number may change.
type Browser uint8

// String returns the browser's name, or "" if it is unknown. The names are a closed list.
func (b Browser) String() string {
	if int(b) >= len(browsers) {
		return ""
	}
	return browsers[b].name
}

type browserWords struct{ name, words string }

// browsers gives the words by which each is known. A header also names the browsers that its own is built on, so the earliest
// here wins. Statistics hold these names: never respell one.
// A word with a slash is also found in the names of phones and their builds, and so counts only before a version.
var browsers = []browserWords{
	{},

	{"Threads App", "barcelona"},
	{"Instagram App", "instagram"},
	{"Facebook App", "fban fbav fbios metaiab"},
	{"TikTok App", "tiktok bytedancewebview bytelocale musical trill"},
	{"Snapchat App", "snapchat"},
	{"X App", "twitter twitterandroid"},
	{"LinkedIn App", "linkedinapp"},
	{"Pinterest App", "pinterest"},
	{"Reddit App", "reddit"},
	{"WhatsApp App", "whatsapp waios"},
	{"Telegram App", "telegram"},
	{"WeChat App", "micromessenger"},
	{"Weibo App", "weibo"},
	{"LINE App", "line/"},
	{"KakaoTalk App", "kakaotalk"},
	{"Naver App", "naver"},
	{"Baidu App", "baiduboxapp"},
	{"Google App", "gsa"},
	{"Bing App", "bingsapphire bingweb"},

	{"Opera Mini", ""},
	{"Opera Touch", "opt/"},
	{"Opera", "opera opr/ opios opx/"},
	{"Edge", "edge/ edg/ edga edgios"},
	{"Vivaldi", "vivaldi"},
	{"Brave", "brave"},
	{"DuckDuckGo", "duckduckgo ddg"},
	{"Ecosia", "ecosia"},
	{"Yandex Browser", "yabrowser yasearchbrowser"},
	{"Samsung Browser", "samsungbrowser"},
	{"Huawei Browser", "huaweibrowser"},
	{"Xiaomi Browser", "miuibrowser"},
	{"Oppo Browser", "heytapbrowser oppobrowser"},
	{"Vivo Browser", "vivobrowser"},
	{"UC Browser", "ucbrowser ucweb"},
	{"QQ Browser", "qqbrowser mqqbrowser"},
	{"Whale", "whale/"},
	{"Coc Coc", "coc"},
	{"Silk", "silk/"},
	{"Internet Explorer", "msie trident iemobile"},
	{"Firefox", "firefox fxios"},
	{"Chrome", "chrome crios chromium"},
	{"Safari", "safari mobilesafari"},

	{"Android WebView", ""},
	{"Android Browser", ""},
	{"iOS WebView", ""},

	// From curl on they run in a terminal, and count only as a header's first word.
	{"curl", "curl"},
	{"Wget", "wget"},
	{"Lynx", "lynx"},
	{"Links", "links elinks"},
}

// These take more than a word to recognise, or have a bearing on something else.
var (
	whatsApp       = browserNamed("WhatsApp App")
	operaMini      = browserNamed("Opera Mini")
	opera          = browserNamed("Opera")
	samsungBrowser = browserNamed("Samsung Browser")
	silk           = browserNamed("Silk")
	chrome         = browserNamed("Chrome")
	safari         = browserNamed("Safari")
	androidWebView = browserNamed("Android WebView")
	androidBrowser = browserNamed("Android Browser")
	iosWebView     = browserNamed("iOS WebView")
	curl           = browserNamed("curl")
)

func browserNamed(name string) Browser {
	return Browser(slices.IndexFunc(browsers, func(b browserWords) bool { return b.name == name }))
}

func (b Browser) isForTerminal() bool { return b >= curl }
