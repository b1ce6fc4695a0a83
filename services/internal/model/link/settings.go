package link

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

const maxTitleBytes = 2048

// Settings are what an owner chooses of a link, in the form that the API takes and gives. Creates, edits and answers
// all go through here, so a new setting needs only its field and a line in each of the two functions below.
type Settings struct {
	URL       Optional[string]    `json:"url"`
	Title     Optional[string]    `json:"title"`
	ExpiresAt Optional[Timestamp] `json:"expires_at"`
	PurgeAt   Optional[Timestamp] `json:"purge_at"`
}

// SettingsOf returns all of l's.
func SettingsOf(l *Link) Settings {
	return Settings{
		URL:       given(l.Url),
		Title:     given(l.Title),
		ExpiresAt: given(timestampOf(l.ExpiresMicros)),
		PurgeAt:   given(timestampOf(l.PurgeMicros)),
	}
}

// Apply checks the settings that are given, and sets them in l.
func (r Rules) Apply(s Settings, l *Link) error {
	err := cmp.Or(
		set(&l.Url, s.URL, r.checkURL),
		set(&l.Title, s.Title, checkTitle),
		set(&l.ExpiresMicros, s.ExpiresAt, timeIn("expires_at")),
		set(&l.PurgeMicros, s.PurgeAt, timeIn("purge_at")),
	)
	if err == nil && l.PurgeMicros != 0 && (l.ExpiresMicros == 0 || l.PurgeMicros < l.ExpiresMicros) {
		return Refuse(ErrInvalid, "The field purge_at needs an expires_at, and can't be earlier than that.")
	}
	return err
}

func set[Given, Kept any](field *Kept, setting Optional[Given], check func(Given) (Kept, error)) (err error) {
	if setting.Given {
		*field, err = check(setting.Value)
	}
	return err
}

func (r Rules) checkURL(input string) (string, error) {
	url, err := r.Destinations.Check(input)
	if err != nil {
		return "", Refuse(ErrInvalid, "%s", err)
	}
	return url, nil
}

func checkTitle(title string) (string, error) {
	if title = strings.TrimSpace(title); len(title) > maxTitleBytes {
		return "", Refuse(ErrInvalid, "The title is too long: the limit is %d bytes.", maxTitleBytes)
	}
	return title, nil
}

// Optional tells a field that is left out from one that is null, which reads as the zero value.
type Optional[T any] struct {
	Given bool
	Value T
}

func given[T any](value T) Optional[T] { return Optional[T]{true, value} }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Given = true
	return json.Unmarshal(data, &o.Value)
}

// MarshalJSON implements json.Marshaler. It leaves "&" as it is, so that a URL reads as itself in a terminal.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o.Value)
	return []byte(text.String()), err
}

// Timestamp is an RFC 3339 time, or nil or "" for none.
type Timestamp *string

func timestampOf(micros int64) Timestamp {
	if micros == 0 {
		return nil
	}
	return new(Time(micros).Format(time.RFC3339Nano))
}

// timeIn returns the check of a field that holds a Timestamp.
func timeIn(field string) func(Timestamp) (int64, error) {
	return func(text Timestamp) (int64, error) {
		if text == nil || strings.TrimSpace(*text) == "" {
			return 0, nil
		}
		// RFC 3339 allows lower case, and a space for the T.
		t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(*text)), " ", "T", 1))
		if err != nil {
			return 0, Refuse(ErrInvalid, "The field %s must be an RFC 3339 time with an offset, such as 2030-01-31T17:00:00Z.", field)
		}
		if year := t.UTC().Year(); year < 1971 || year > 9999 {
			return 0, Refuse(ErrInvalid, "The field %s must be in the years 1971 to 9999.", field)
		}
		return t.UnixMicro(), nil
	}
}
