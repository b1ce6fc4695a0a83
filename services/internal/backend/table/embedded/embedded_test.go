package embedded

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

func openAt(tb testing.TB, path string) *Table {
	tb.Helper()
	s, err := Open(path)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, s.Close()) })
	return s
}

func open(tb testing.TB) *Table {
	tb.Helper()
	return openAt(tb, filepath.Join(tb.TempDir(), "store.db"))
}

func putRaw(t *testing.T, s *Table, key table.Address, value []byte) {
	t.Helper()
	require.NoError(t, s.db.Update(func(tx *boltfile.Tx) error { return tx.Put(tx.Bucket(itemsBucket), itemKey(key), value) }))
}

func TestContract(t *testing.T) {
	tabletest.Run(t, func(t *testing.T) table.Table { return open(t) })
}

func TestItemsOutliveTheStore(t *testing.T) {
	s := open(t)
	item := tabletest.Link("abc")
	item.ListedFor = "team"
	require.NoError(t, s.Put(t.Context(), item, 0))
	require.NoError(t, s.Close())

	for name, err := range tabletest.CallEach(t.Context(), s) {
		require.ErrorContains(t, err, s.path, name)
		require.NotErrorIs(t, err, table.ErrNotFound, name)
	}
	page, err := openAt(t, s.path).ByOwner(t.Context(), "team", "", 10)
	require.NoError(t, err)
	assert.Equal(t, []table.Item{item}, page.Items)
}

func TestSecondOpenerIsRefused(t *testing.T) {
	s := open(t)
	_, err := Open(s.path)
	require.EqualError(t, err, s.path+" is in use by another process")
}

// Files in use hold these bytes: a failure here is a change of the stored format.
func TestStoredBytes(t *testing.T) {
	item := tabletest.Link("abc")
	item.Code, item.ListedFor, item.URL, item.Owner, item.Title, item.Data = "c", "l", "u", "o", "t", []byte("d")
	item.TakenDown, item.TakedownVersion, item.ImportedClicks, item.Deleted, item.AnyCase = true, 2, 3, true, true
	item.Created, item.Expires = fromMicros(4), fromMicros(5)
	value, err := encodeItem(item)
	require.NoError(t, err)
	assert.Equal(t, "\x01\xae\x01\x01\x02\x04\x03\x61c\x04\x61l\x05\x61u\x06\xf5\x07\x02\x08\x03\x09\x61o\x0a\x61t\x0b\x05\x0c\xf5\x0d\xf5\x0e\x41d",
		string(value))
	assert.Equal(t, "0001-01-01 00:00:00.000004 +0000 UTC", item.Created.String())
	assert.Equal(t, "\x01l\xff\xff\xff\xff\xff\xff\xff\xfb\x03abccode", string(listingOf(item)))
}

func TestUnreadableItemIsNeitherAbsentNorOverwritten(t *testing.T) {
	for _, c := range []struct{ value, cause string }{
		{"\x63anything", "upgrade Shortline"},
		{"\x01\xff", "damaged"},
		{"\x01\xa0", "damaged"}, // no version
	} {
		s := open(t)
		putRaw(t, s, table.CodeAddress("abc"), []byte(c.value))
		errs := tabletest.CallEach(t.Context(), s)
		if page, err := s.Scan(t.Context(), "", 1); err == nil { // the file is sound, so the list has a stand-in
			errs["Scan"] = page.Items[0].Unreadable
		}
		for _, name := range []string{"Get", "ByCode", "Scan", "Put"} {
			require.ErrorContains(t, errs[name], c.cause, name)
		}
	}
}

func TestRefusedPutsSpareTheRestOfTheirCommit(t *testing.T) {
	s := open(t)
	putRaw(t, s, table.CodeAddress("newer"), []byte{table.Format + 1})
	var writes []*write
	for _, code := range []string{"abc", "abc", "newer", "xyz"} {
		w, err := newWrite(tabletest.Link(code), 0)
		require.NoError(t, err)
		writes = append(writes, w)
	}
	require.NoError(t, s.commit(slices.Clone(writes)))
	require.NoError(t, writes[0].refusal)
	assert.Equal(t, &table.ConflictError{Existing: tabletest.Link("abc")}, writes[1].refusal)
	require.ErrorContains(t, writes[2].refusal, "upgrade Shortline")
	_, err := s.Get(t.Context(), table.CodeAddress("xyz"))
	require.NoError(t, err)
}

func TestLargeItemsEndAPageEarly(t *testing.T) {
	s := open(t)
	for i := range 5 {
		item := table.Item{Address: table.CodeAddress(fmt.Sprint(i)), Version: 1, Data: make([]byte, 300<<10)}
		require.NoError(t, s.Put(t.Context(), item, 0))
	}
	page, err := s.Scan(t.Context(), "", 100)
	require.NoError(t, err)
	require.Len(t, page.Items, 4)
	page, err = s.Scan(t.Context(), page.Next, 100)
	require.NoError(t, err)
	assert.Len(t, page.Items, 1)
}

func BenchmarkPut(b *testing.B) {
	for _, callers := range []int{64, 512} {
		b.Run(fmt.Sprint(callers, " callers"), func(b *testing.B) {
			s := open(b)
			b.ReportAllocs()
			b.SetParallelism(max(1, callers/runtime.GOMAXPROCS(0)))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := s.Put(b.Context(), tabletest.Link(rand.Text()), 0); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
