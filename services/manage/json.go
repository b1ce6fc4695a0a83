package manage

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shortline-dev/shortline/services/internal/link"
)

// The kinds of link.
const (
	kindHash  = "hash"
	kindNamed = "named"
)

type linkJSON struct {
	Code      string     `json:"code"`
	ShortURL  string     `json:"short_url"`
	URL       string     `json:"url"`
	Kind      string     `json:"kind"`
	Title     string     `json:"title"`
	Owner     string     `json:"owner,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	AnyCase   bool       `json:"any_case"`
	TakenDown bool       `json:"taken_down"`
	Deleted   bool       `json:"deleted"`
	// Clicks is left out of the answer to a change, which would otherwise cost a read.
	Clicks  *uint64 `json:"clicks,omitempty"`
	Warning string  `json:"warning,omitempty"`
}

func (s *service) linkJSON(l link.Link) linkJSON {
	j := linkJSON{
		Code: l.Code, ShortURL: s.Policy.BaseURL + "/" + l.Code, URL: l.URL, Kind: kindHash, Title: l.Title, Owner: l.Owner,
		CreatedAt: l.Created, AnyCase: l.AnyCase, TakenDown: l.TakenDown, Deleted: l.Deleted,
	}
	if l.Named() {
		j.Kind = kindNamed
	}
	if !l.Expires.IsZero() {
		j.ExpiresAt = &l.Expires
	}
	return j
}

// decode refuses an unknown field, since a misspelt expires_at would otherwise make a link that never expires.
func decode(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if !utf8.Valid(body) {
		return badRequest("The body is not valid UTF-8.")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	wrongType, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return badRequest("The body is empty. Send a JSON object.")
	case wrongType != nil && wrongType.Field != "":
		return badRequest("The field %s can't be a JSON %.40s.", wrongType.Field, wrongType.Value)
	case wrongType != nil:
		return badRequest("A JSON object is needed, not a JSON %.40s.", wrongType.Value)
	case err != nil:
		return badRequest("The body is not the JSON that this route takes: %.100s.", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0:
		return badRequest("The body goes on after its JSON object.")
	}
	return nil
}

// optional tells a field that is left out from one that is null, which reads as the zero value.
type optional[T any] struct {
	given bool
	value T
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.given = true
	return json.Unmarshal(data, &o.value)
}

// parseTime returns the zero time for "".
func parseTime(field, text string) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	// RFC 3339 allows lower case, and a space for the T.
	t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	if t = t.UTC(); err != nil {
		return t, badRequest("The field %s must be an RFC 3339 time with an offset, such as 2030-01-31T17:00:00Z.", field)
	}
	if t.Year() < 1971 || t.Year() > 9999 {
		return t, badRequest("The field %s must be in the years 1971 to 9999.", field)
	}
	return t.Truncate(time.Microsecond), nil
}
