package dynamo

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

func open(tb testing.TB, endpoint string) *Table {
	tb.Helper()
	s, err := Open(tb.Context(), Config{Table: "links", Endpoint: endpoint})
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, s.Close()) })
	return s
}

func setUp(t *testing.T) *Table {
	t.Helper()
	s := open(t, dynamotest.Start(t))
	require.NoError(t, s.Setup(t.Context()))
	return s
}

func TestContract(t *testing.T) {
	tabletest.Run(t, func(t *testing.T) table.Table { return setUp(t) })
}

func TestNewerItemIsNeitherReadNorOverwritten(t *testing.T) {
	s := setUp(t)
	item := tabletest.Link("abc")
	item.Code, item.ListedFor = "abc", "team"
	newer := encodeItem(item)
	newer["format"] = number(table.Format + 1)
	_, err := s.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &s.table, Item: newer})
	require.NoError(t, err)

	errs := tabletest.CallEach(t.Context(), s)
	errs["replacing Put"] = s.Put(t.Context(), item, item.Version)
	delete(errs, "ByOwner") // a list gives a stand-in
	delete(errs, "Scan")
	for name, err := range errs {
		require.ErrorContains(t, err, "upgrade Shortline", name)
		require.NotErrorIs(t, err, table.ErrUndecodable, name)
	}
}

func TestADamagedItemIsToldFromAnOutage(t *testing.T) {
	s, item := setUp(t), tabletest.Link("abc")
	for _, attribute := range []string{"format", "version", "created"} {
		damaged := encodeItem(item)
		damaged[attribute] = text("nonsense")
		_, err := s.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &s.table, Item: damaged})
		require.NoError(t, err)
		_, err = s.Get(t.Context(), item.Address)
		assert.ErrorIs(t, err, table.ErrUndecodable, attribute)
	}
}

func TestAListGoesOnPastADamagedAttribute(t *testing.T) {
	s := setUp(t)
	for i, attribute := range []string{"", "format", "version", "url", ""} {
		item := tabletest.Link(fmt.Sprint("code", i))
		item.ListedFor, item.Created = "team", item.Created.Add(time.Duration(i)*time.Second)
		stored := encodeItem(item)
		if attribute != "" {
			stored[attribute] = &types.AttributeValueMemberBOOL{Value: true}
		}
		_, err := s.client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &s.table, Item: stored})
		require.NoError(t, err)
	}
	var urls []bool
	for cursor := ""; len(urls) == 0 || cursor != ""; {
		page, err := table.Merged(t.Context(), s, "team", cursor, 1)
		require.NoError(t, err)
		for _, item := range page.Items {
			urls = append(urls, item.URL != "")
		}
		cursor = page.Next
	}
	assert.Equal(t, []bool{true, false, false, false, true}, urls)
	page, err := s.Scan(t.Context(), "", 10)
	require.NoError(t, err)
	assert.Len(t, page.Items, 5)
}

// Tables in use hold these attributes: a failure here is a change of the stored format.
func TestStoredAttributes(t *testing.T) {
	item := tabletest.Link("abc")
	want := attributes{
		"pk": text("abc"), "sk": text("code"), "format": number(1), "version": number(1),
		"created": text("2025-03-01T12:00:00.000000Z"), "url": text("https://example.com/abc"),
	}
	assert.Equal(t, want, encodeItem(item))

	item.ListedFor, item.Owner, item.Title, item.Expires, item.Data = "l", "o", "t", item.Created, []byte("d")
	item.TakenDown, item.TakedownVersion, item.ImportedClicks, item.Deleted, item.AnyCase = true, 2, 3, true, true
	yes := &types.AttributeValueMemberBOOL{Value: true}
	maps.Copy(want, attributes{
		"listed_for": text("l"), "owner": text("o"), "title": text("t"), "expires": want["created"],
		"data":       &types.AttributeValueMemberB{Value: []byte("d")},
		"taken_down": yes, "takedown_version": number(2), "imported_clicks": number(3), "deleted": yes, "any_case": yes,
	})
	assert.Equal(t, want, encodeItem(item))
}
