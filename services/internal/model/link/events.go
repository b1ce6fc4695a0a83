package link

import (
	"fmt"
	"strings"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/pkg/event"
)

// Event is the link's record in the topic links.
func (l *Link) Event() *event.Event {
	return &event.Event{Version: l.Format(), Body: &event.Event_Link{Link: l.Message()}}
}

// TakedownEvent is the record of the link's latest takedown, or its reversal, in the topic overrides.
func (l *Link) TakedownEvent() *event.Event {
	return &event.Event{Body: &event.Event_Takedown{Takedown: &event.Takedown{
		Code: l.ID().String(), Version: l.TakedownVersion, TakenDown: l.TakenDown,
	}}}
}

// CollisionEvent is the record in the topic overrides which says that l lost a code, and got the one that it has.
func (l *Link) CollisionEvent(lost string) *event.Event {
	return &event.Event{Body: &event.Event_Collision{Collision: &event.Collision{Code: lost, Url: l.Url, LongerCode: l.Code}}}
}

// CommandEvent is the draft's record in the topic commands.
func (d Draft) CommandEvent() *event.Event {
	return &event.Event{Body: &event.Event_Command{Command: &event.Command{
		Code: d.Code, Url: d.Url, Spare: d.Spare, CreatedMicros: d.CreatedMicros,
	}}}
}

// DecodeCommand reads a record of the topic commands. Its error matches event.ErrCorrupt or event.ErrNewer.
func DecodeCommand(value []byte) (Draft, error) {
	e, err := event.Unmarshal(value)
	if err != nil {
		return Draft{}, err
	}
	c := e.GetCommand()
	d := Draft{Link: &Link{Code: c.GetCode(), Url: c.GetUrl(), CreatedMicros: c.GetCreatedMicros(), Version: 1}, Spare: c.GetSpare()}
	if !d.isStorable() || !IsCode(d.Code+d.Spare) {
		return Draft{}, fmt.Errorf("%w: not a valid command", event.ErrCorrupt)
	}
	return d, nil
}

// Decode reads a record of the topic links. Its error matches event.ErrCorrupt or event.ErrNewer.
func Decode(value []byte) (*Link, error) {
	e, err := event.Unmarshal(value)
	if err != nil {
		return nil, err
	}
	l := (*Link)(e.GetLink())
	if l == nil || !l.isStorable() {
		return nil, fmt.Errorf("%w: not a valid link", event.ErrCorrupt)
	}
	return l, nil
}

// isStorable keeps out what the table would refuse for ever, and what must never be a Location. It doesn't
// parse the URL: every edge runs it on every record.
func (l *Link) isStorable() bool {
	web := strings.HasPrefix(l.Url, "https://") || strings.HasPrefix(l.Url, "http://")
	if !IsCode(l.Code) || !web || len(l.Url) > canonical.MaxLength || l.Version == 0 {
		return false
	}
	for i := range len(l.Url) {
		if l.Url[i] <= ' ' || l.Url[i] > '~' {
			return false
		}
	}
	return true
}
