package manage

import (
	"fmt"
	"strings"

	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

// everyDestination stands for the settings of a create, which sets them all.
var everyDestination = link.SettingsOf(new(link.Link))

// checkTyping looks for a typing slip in those destinations of l that the request has set. It returns the slip as a
// warning or, to a caller who asks for that, as a refusal.
func (r request) checkTyping(l *link.Link, set link.Settings) (warning string, err error) {
	if warning = slipIn(l, set); warning != "" && httpd.Strict(r.http) {
		return "", link.Refuse(link.ErrInvalid, "%s", warning)
	}
	return warning, nil
}

func slipIn(l *link.Link, set link.Settings) string {
	if slip := destination.Slip(l.Url); slip != "" && set.URL.Given {
		return slip
	}
	if slip := destination.Slip(l.ExpiredUrl); slip != "" && set.ExpiredURL.Given {
		return "The field expired_url looks mistyped. " + slip
	}
	for i, rule := range l.Rules {
		if slip := destination.Slip(rule.Url); slip != "" && set.Rules.Given {
			return fmt.Sprintf("The field rules[%d].url looks mistyped. %s", i, slip)
		}
	}
	return ""
}

// checkTyping is for a member whose draft has just been made.
func (m *member) checkTyping(r request) {
	if m.err == nil {
		m.slip, m.err = r.checkTyping(m.Link, everyDestination)
	}
}

// warned adds a warning to an answer that shows a link.
func warned(answer any, warning string) any {
	if warning == "" {
		return answer
	}
	switch shown := answer.(type) {
	case linkJSON:
		shown.Warning = strings.TrimSpace(shown.Warning + " " + warning)
		return shown
	case ownedJSON:
		return struct {
			ownedJSON
			Warning string `json:"warning"`
		}{shown, warning}
	}
	return answer
}
