package when

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The clocks go forward in the night after this.
func noonInBerlin(t testing.TB) time.Time {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	return time.Date(2030, 3, 30, 12, 0, 0, 0, berlin)
}

func TestSpellings(t *testing.T) {
	now := noonInBerlin(t)
	for want, spellings := range map[string][]string{
		"2030-01-31T00:00:00+01:00": {"2030-01-31", " 2030/1/31 ", "31.1.2030", "31 Jan 2030", "31st JANUARY 2030", "January 31, 2030"},
		"2030-01-31T17:00:00+01:00": {
			"2030-01-31 17:00", "2030-01-31T17:00:00", "Jan 31, 2030 at 5 PM", "31 jan 2030 5:00pm", "2030-01-31t16:00:00z",
			"2030-01-31T11:00-05:00", "2030-01-31 17:00:00 +0100", "2030-01-31 16:00 UTC",
		},
		"2030-03-30T17:30:00+01:00": {"17:30", "today 5:30pm", "330m"},
		"2030-03-31T12:00:00+02:00": {"1d", "+1 day", "in 23 hours", "Tomorrow at 12pm"},
		"2030-03-16T12:00:00+01:00": {"-2w", "14 days ago"},
	} {
		for _, typed := range spellings {
			got, err := Reading{Now: now}.Parse(typed)
			assert.NoError(t, err, typed)
			assert.Equal(t, want, got.In(now.Location()).Format(time.RFC3339), typed)
		}
	}
}

func TestWhatATimeIsForDecidesItsMeaning(t *testing.T) {
	reading := Reading{Now: noonInBerlin(t), Past: true, End: true}
	for typed, want := range map[string]string{
		"7d": "2030-03-23 12:00:00", "+7d": "2030-04-06 12:00:00", "2030-01-31": "2030-02-01 00:00:00", "2030-01-31 0:00": "2030-01-31 00:00:00",
		"yesterday": "2030-03-30 00:00:00", "Never": "0001-01-01 00:00:00",
	} {
		got, err := reading.Parse(typed)
		assert.NoError(t, err, typed)
		assert.Equal(t, want, got.Format(time.DateTime), typed)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for typed, cause := range map[string]string{
		"01/02/2030": "doubt", "1.2.30": "doubt", "2030-02-30": "not a time", "7": "not a time", "7 dogs": "not a time", "25:00": "not a time",
		"in 2 days ago": "not a time", "2030-01-31 17:00 CET": "not a time", "0001-01-01T00:00:00Z": "not a time",
	} {
		_, err := Reading{Now: noonInBerlin(t)}.Parse(typed)
		assert.ErrorContains(t, err, cause, typed)
	}
}

// Whatever is read can be written out and read again.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"7d", "tomorrow 9am", "2030-01-31T17:00:00+01:00", "Jan 31st, 2030"} {
		f.Add(seed)
	}
	reading := Reading{Now: noonInBerlin(f)}
	f.Fuzz(func(t *testing.T, typed string) {
		got, err := reading.Parse(typed)
		if year := got.UTC().Year(); err != nil || year < 2 || year > 9999 {
			return
		}
		again, err := reading.Parse(got.UTC().Format(time.RFC3339))
		require.NoError(t, err)
		assert.Equal(t, got.Unix(), again.Unix())
	})
}
