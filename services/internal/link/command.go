package link

import (
	"fmt"
	"strings"
	"time"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/pkg/event"
)

// spareLength characters settle any collision that chance can make: each has 62 values.
const spareLength = 8

// Command asks for a hash link to be stored.
type Command struct {
	Code string
	URL  string
	// Spare is the characters of the hash that follow Code. A collision lengthens the code with them.
	Spare   string
	Created time.Time
}

// NewCommand returns the command for a canonical URL, given its whole hash and the code length.
func NewCommand(url, hash string, length int, created time.Time) Command {
	length = min(length, len(hash))
	return Command{Code: hash[:length], URL: url, Spare: hash[length:min(length+spareLength, len(hash))], Created: created}
}

// Event is the command's record in the topic commands.
func (c Command) Event() *event.Event {
	return &event.Event{Body: &event.Event_Command{Command: &event.Command{
		Code: c.Code, Url: c.URL, Spare: c.Spare, CreatedMicros: toMicros(c.Created),
	}}}
}

// CollisionEvent is the record in the topic overrides which says that the command's URL got a longer code.
func (c Command) CollisionEvent(longerCode string) *event.Event {
	return &event.Event{Body: &event.Event_Collision{Collision: &event.Collision{
		Code: c.Code, Url: c.URL, LongerCode: longerCode,
	}}}
}

// DecodeCommand reads a record of the topic commands. Its error matches event.ErrCorrupt or event.ErrNewer.
func DecodeCommand(value []byte) (Command, error) {
	e, err := event.Unmarshal(value)
	if err != nil {
		return Command{}, err
	}
	body := e.GetCommand()
	if !isStorable(body.GetCode(), body.GetUrl()) || !IsCode(body.Code+body.Spare) {
		return Command{}, fmt.Errorf("%w: not a valid command", event.ErrCorrupt)
	}
	return Command{Code: body.Code, URL: body.Url, Spare: body.Spare, Created: fromMicros(body.CreatedMicros)}, nil
}

// DecodeLink reads a record of the topic links. Its error matches event.ErrCorrupt or event.ErrNewer.
func DecodeLink(value []byte) (Link, error) {
	e, err := event.Unmarshal(value)
	if err != nil {
		return Link{}, err
	}
	body := e.GetLink()
	if !isStorable(body.GetCode(), body.GetUrl()) || body.Version == 0 {
		return Link{}, fmt.Errorf("%w: not a valid link", event.ErrCorrupt)
	}
	return fromEvent(body), nil
}

// isStorable keeps out what the table would refuse for ever, and what must never be a Location. It doesn't
// parse the URL: every edge runs it on every record.
func isStorable(code, url string) bool {
	web := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
	if !IsCode(code) || !web || len(url) > canonical.MaxLength {
		return false
	}
	for i := range len(url) {
		if url[i] <= ' ' || url[i] > '~' {
			return false
		}
	}
	return true
}
