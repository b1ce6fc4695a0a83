package link_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

func FuzzRedecodeAgreesWithDecode(f *testing.F) {
	const url = "https://example.com/"
	for _, l := range []*link.Link{
		{Code: "abc", Url: url, Version: 1}, {Code: "abc", Url: "javascript:alert(1)", Version: 1}, {Code: "abc", Version: 2, Erased: true},
		{Code: "a/b", Domain: "a.example", Url: url, Version: 3, Owner: "team", Rules: []*event.Rule{{Url: url, Percent: 5}}},
	} {
		for _, format := range []uint32{0, 1, 2, 3} {
			value, err := proto.Marshal(&event.Event{Version: format, Body: l.Event().Body})
			require.NoError(f, err)
			f.Add(value)
			f.Add(append(value, 0x08, 9)) // a later format, stamped last
		}
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		want, wantErr := link.Decode(value)
		got := &link.Link{Title: "of the record before"}
		encoded, err := got.Redecode(value)
		require.Equal(t, []bool{wantErr == nil, errors.Is(wantErr, event.ErrNewer)}, []bool{err == nil, errors.Is(err, event.ErrNewer)})
		if err == nil {
			parsed, err := link.Parse(encoded)
			require.NoError(t, err)
			assert.True(t, want.Equal(got) && want.Equal(parsed))
		}
	})
}
