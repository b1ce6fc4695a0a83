package agent

// Browser is a browser, or an app that opens links in a browser of its own. Store its name, since its number may change.
type Browser uint8

// String returns the browser's name, or "" if it is unknown. The names are a closed list.
func (b Browser) String() string {
	if b == 0 || int(b) > len(browsers) {
		return ""
	}
	return browsers[b-1].name
}

// browsers gives the words by which each is known. A browser also names those that it is built on, so the first that matches wins.
// Statistics hold these names: never respell one.
var browsers = []struct{ name, words string }{
	{"Instagram App", "instagram"},
	{"Facebook App", "fban fbav"},
	{"TikTok App", "bytedancewebview musical trill"},
	{"Opera Touch", "opt"},
	{"Opera", "opr opios opera"},
	{"Edge", "edg edge edga edgios"},
	{"Vivaldi", "vivaldi"},
	{"Samsung Browser", "samsungbrowser"},
	{"Internet Explorer", "msie trident"},
	{"Firefox", "firefox fxios"},
	{"Chrome", "chrome crios"},
	{"Safari", "safari"},
	{"curl", "curl"},
	{"Wget", "wget"},
}
