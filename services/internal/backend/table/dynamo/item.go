package dynamo

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
)

type attributes = map[string]types.AttributeValue

// timeLayout is RFC 3339 at a fixed width, so that times in UTC sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z"

// row is the stored form of an item.
type row struct {
	Partition       string `dynamodbav:"pk"`
	Sort            string `dynamodbav:"sk"`
	Format          int    `dynamodbav:"format"`
	Version         uint64 `dynamodbav:"version"`
	Created         string `dynamodbav:"created,omitempty"`
	Code            string `dynamodbav:"code,omitempty"`
	ListedFor       string `dynamodbav:"listed_for,omitempty"`
	URL             string `dynamodbav:"url,omitempty"`
	TakenDown       bool   `dynamodbav:"taken_down,omitempty"`
	TakedownVersion uint64 `dynamodbav:"takedown_version,omitempty"`
	ImportedClicks  uint64 `dynamodbav:"imported_clicks,omitempty"`
	Owner           string `dynamodbav:"owner,omitempty"`
	Title           string `dynamodbav:"title,omitempty"`
	Expires         string `dynamodbav:"expires,omitempty"`
	Deleted         bool   `dynamodbav:"deleted,omitempty"`
	AnyCase         bool   `dynamodbav:"any_case,omitempty"`
	Data            []byte `dynamodbav:"data,omitempty"`
	// Purge is the table's TTL attribute, in Unix seconds.
	Purge int64 `dynamodbav:"purge_at,omitempty"`
}

func encodeItem(item table.Item) (attributes, error) {
	if err := contract.CheckItem(item); err != nil {
		return nil, err
	}
	r := row{
		Partition: item.Address.Partition, Sort: item.Address.Sort, Format: max(item.Format, 1), Version: item.Version,
		Code: item.Code, ListedFor: item.ListedFor, URL: item.URL, TakenDown: item.TakenDown,
		TakedownVersion: item.TakedownVersion, ImportedClicks: item.ImportedClicks, Owner: item.Owner,
		Title: item.Title, Deleted: item.Deleted, AnyCase: item.AnyCase,
	}
	if !item.Created.IsZero() || item.ListedFor != "" { // the by-owner index leaves out an item without it
		r.Created = formatTime(item.Created)
	}
	if !item.Expires.IsZero() {
		r.Expires = formatTime(item.Expires)
	}
	if !item.Purge.IsZero() {
		r.Purge = item.Purge.Unix()
	}
	if len(item.Data) > 0 { // omitempty only leaves out nil
		r.Data = item.Data
	}
	return attributevalue.MarshalMap(&r)
}

func decodeItem(stored attributes) (table.Item, error) {
	// The stamp comes first: a later format may have changed the type of any other attribute.
	var format int
	if err := attributevalue.Unmarshal(stored["format"], &format); err != nil {
		return table.Item{}, fmt.Errorf("decode the format of an item: %w", err)
	}
	if err := contract.CheckFormat(format); err != nil {
		return table.Item{}, err
	}
	var r row
	err := attributevalue.UnmarshalMap(stored, &r)
	created, createdErr := parseTime(r.Created)
	expires, expiresErr := parseTime(r.Expires)
	if err := errors.Join(err, createdErr, expiresErr); err != nil {
		return table.Item{}, fmt.Errorf("decode item %q: %w", r.Partition, err)
	}
	var purge time.Time
	if r.Purge != 0 {
		purge = time.Unix(r.Purge, 0).UTC()
	}
	return table.Item{
		Address: table.Address{Partition: r.Partition, Sort: r.Sort}, Format: contract.ItemFormat(format), Version: r.Version, Created: created,
		Code: r.Code, ListedFor: r.ListedFor, URL: r.URL, TakenDown: r.TakenDown,
		TakedownVersion: r.TakedownVersion, ImportedClicks: r.ImportedClicks, Owner: r.Owner,
		Title: r.Title, Expires: expires, Deleted: r.Deleted, AnyCase: r.AnyCase, Data: r.Data, Purge: purge,
	}, nil
}

func encodeKey(key table.Address) attributes {
	return attributes{"pk": text(key.Partition), "sk": text(key.Sort)}
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n uint64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatUint(n, 10)}
}

func formatTime(t time.Time) string { return t.UTC().Format(timeLayout) }

func parseTime(s string) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	return time.Parse(time.RFC3339, s)
}
