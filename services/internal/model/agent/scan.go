package agent

// reading is what one pass over a header has found.
type reading struct {
	clues
	firstSystem clues   // Later words may name what the system resembles, or another edition of the app.
	browser     Browser // The most particular one named.
	opener      Browser // The one that the first word names, if any.
}

const systemClues = saysAndroid | saysIOS | saysIPhone | saysIPad | saysWindows | saysMac | saysChromeOS

// scan takes at most maxHeaderBytes, and looks at each run of letters in them once.
func scan(header []byte) reading {
	var buffer [maxHeaderBytes]byte
	text := buffer[:len(header)]
	for i, c := range header {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		text[i] = c
	}
	var r reading
	model := androidModel(text)
	for start, end := 0, 0; end < len(text); start, end = end+1, end+1 {
		for end < len(text) && isLetter(text[end]) {
			end++
		}
		if end-start < 2 {
			continue
		}
		m := interpret(text[:start], text[start:end], text[end:], model)
		r.add(m)
		if start == 0 {
			r.opener = m.browser
		}
	}
	return r
}

func (r *reading) add(m meaning) {
	r.clues |= m.clues
	if r.firstSystem == 0 {
		r.firstSystem = m.clues & systemClues
	}
	if m.browser != 0 && (r.browser == 0 || m.browser < r.browser) {
		r.browser = m.browser
	}
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
