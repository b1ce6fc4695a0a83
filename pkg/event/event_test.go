package event

import (
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
)

func TestTheGeneratedCodeIsThatOfTheSchema(t *testing.T) {
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{ImportPaths: []string{"../../schemas"}}}
	files, err := compiler.Compile(t.Context(), "events.proto")
	require.NoError(t, err)
	assert.True(t, proto.Equal(protodesc.ToFileDescriptorProto(files[0]), protodesc.ToFileDescriptorProto(File_events_proto)), "run make generate")
}

func TestUnmarshalTellsCorruptFromNewer(t *testing.T) {
	value, err := Marshal(&Event{Body: &Event_Takedown{Takedown: &Takedown{Code: "abc"}}})
	require.NoError(t, err)
	e, err := Unmarshal(append(value, 0xf8, 0x07, 1)) // with a field of a later release
	require.NoError(t, err)
	assert.Equal(t, "abc", e.GetTakedown().GetCode())

	for value, want := range map[string]error{"": ErrCorrupt, "\xff": ErrCorrupt, "\x08\x01": ErrCorrupt, "\x08\x63": ErrNewer} {
		_, err := Unmarshal([]byte(value))
		assert.ErrorIs(t, err, want, "%q", value)
	}
}
