package agent

import "bytes"

// interpret says what a word means between the text before and after it. All are in lower case.
func interpret(before, word, after, model []byte) meaning {
	m, known := meanings[string(word)]
	if !known {
		m.clues = stemClues(word)
	}
	if m.needsSlash && !hasPrefix(after, "/") {
		m.browser = 0
	}
	if isBotName(word, model) || isMailDomain(before, after) {
		m.clues |= saysBot
	}
	switch string(word) {
	case "www":
		if hasPrefix(after, ".") {
			m.clues |= saysBot
		}
	case "com", "org", "net", "io", "co", "ai":
		if endsDomain(before, after) {
			m.clues |= saysChore
		}
	case "google":
		// Google-Safety and Mediapartners-Google are services. Without a hyphen, Google is a phone's maker.
		if hasSuffix(before, "-") || hasPrefix(after, "-") {
			m.clues |= saysChore
		}
	case "khtml":
		// Bots put their name inside "(KHTML, like Gecko)", and browsers don't.
		if hasPrefix(after, ", like gecko;") || hasPrefix(after, ", like gecko,") && !hasPrefix(after, ", like gecko, safari") {
			m.clues |= saysBot
		}
	case "mobile":
		if hasSuffix(before, "-") { // T-Mobile is a carrier, and serves tablets too.
			m.clues = 0
		}
	case "webkit":
		if hasSuffix(before, "com.apple.") { // The name of a process that fetches previews, and not of an engine.
			m.clues = 0
		}
	case "wa":
		if hasPrefix(after, "4a/") {
			m.browser = whatsApp
		}
	case "mini":
		if hasSuffix(before, "opera ") {
			m = meaning{clues: saysHandset, browser: operaMini}
		}
	case "darwin":
		_, chip, _ := bytes.Cut(after[:min(len(after), 24)], []byte(" ("))
		if hasPrefix(chip, "x86_64") || hasPrefix(chip, "arm64") || hasPrefix(chip, "i386") {
			m.clues |= saysMacChip
		}
	}
	return m
}

// androidModel returns the start of the device's name in "(Linux; Android 14; NAME)", or nothing.
func androidModel(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte("; android "))
	rest, _, _ = bytes.Cut(rest[:min(len(rest), 48)], []byte(")"))
	if bytes.Contains(rest, []byte("bot/")) { // A program gives its version so, and a device doesn't.
		return nil
	}
	return rest
}

// isBotName spares phones such as CUBOT's and FOSSiBOT's, whose name an app may repeat later in the header.
func isBotName(word, model []byte) bool {
	return (hasSuffix(word, "bot") || hasSuffix(word, "bots")) && !hasSuffix(word, "cubot") && !bytes.Contains(model, word)
}

// isMailDomain finds the address at which a bot's owner can be reached.
func isMailDomain(before, after []byte) bool {
	return hasSuffix(before, "@") && hasPrefix(after, ".")
}

// endsDomain tells example.com from an app's com.example.app, and from ".NET".
func endsDomain(before, after []byte) bool {
	return len(before) > 1 && hasSuffix(before, ".") && before[len(before)-2] != ' ' && before[len(before)-2] != ';' &&
		(len(after) == 0 || bytes.IndexByte([]byte("/); "), after[0]) >= 0)
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}
