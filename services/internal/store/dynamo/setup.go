package dynamo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/shortline-dev/shortline/schemas"
)

const (
	setupTimeout = 3 * time.Minute
	firstPoll    = 20 * time.Millisecond
	slowestPoll  = 2 * time.Second
)

// Setup creates the table unless it exists, checks its keys and indexes, and waits until it is usable. It is
// safe to repeat and to run from several processes at once.
func (s *Store) Setup(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	var want dynamodb.CreateTableInput
	if err := json.Unmarshal(schemas.Table, &want); err != nil {
		return fmt.Errorf("read the table definition: %w", err)
	}
	want.TableName = &s.table
	err := s.createIfMissing(ctx, &want)
	if err == nil {
		err = s.awaitUsable(ctx, &want)
	}
	return s.explain("set up", err)
}

// createIfMissing looks first, so that a table made by other means needs no right to create one.
func (s *Store) createIfMissing(ctx context.Context, want *dynamodb.CreateTableInput) error {
	_, err := call(ctx, s.timeout, s.client.DescribeTable, &dynamodb.DescribeTableInput{TableName: &s.table})
	if !isMissingTable(err) {
		return err
	}
	_, err = call(ctx, s.timeout, s.client.CreateTable, want)
	if _, lostRace := errors.AsType[*types.ResourceInUseException](err); lostRace {
		return nil
	}
	return err
}

func (s *Store) awaitUsable(ctx context.Context, want *dynamodb.CreateTableInput) error {
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		out, err := call(ctx, s.timeout, s.client.DescribeTable, &dynamodb.DescribeTableInput{TableName: &s.table})
		obstacle := "it is not visible yet" // as a new table may not be, for some seconds
		if !isMissingTable(err) {
			if err != nil {
				return err
			}
			if obstacle, err = inspect(out.Table, want); err != nil || obstacle == "" {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", obstacle, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// inspect returns an error for a table that will never do, and else what there is to wait for, if anything.
func inspect(table *types.TableDescription, want *dynamodb.CreateTableInput) (obstacle string, err error) {
	if table == nil {
		return "", errors.New("the server did not describe the table")
	}
	if !isUsable(string(table.TableStatus)) {
		return "its status is " + string(table.TableStatus), nil
	}
	if err := compareKeys(table.KeySchema, want.KeySchema, table.AttributeDefinitions); err != nil {
		return "", mismatch(fmt.Errorf("it %w", err))
	}
	for _, wanted := range want.GlobalSecondaryIndexes {
		name := aws.ToString(wanted.IndexName)
		i := slices.IndexFunc(table.GlobalSecondaryIndexes, func(index types.GlobalSecondaryIndexDescription) bool {
			return aws.ToString(index.IndexName) == name
		})
		if i < 0 {
			return "", mismatch(fmt.Errorf("it lacks the index %s", name))
		}
		index := table.GlobalSecondaryIndexes[i]
		if err := compareKeys(index.KeySchema, wanted.KeySchema, table.AttributeDefinitions); err != nil {
			return "", mismatch(fmt.Errorf("its index %s %w", name, err))
		}
		if !covers(index.Projection, wanted.Projection) {
			return "", mismatch(fmt.Errorf("its index %s projects too few attributes", name))
		}
		if !isUsable(string(index.IndexStatus)) {
			obstacle = fmt.Sprintf("the status of its index %s is %s", name, index.IndexStatus)
		}
	}
	return obstacle, nil
}

func mismatch(cause error) error {
	return fmt.Errorf("the table exists, but %w: make it match schemas/table.json, or use another table", cause)
}

// isUsable accepts "" because some servers report no status.
func isUsable(status string) bool { return status == "ACTIVE" || status == "UPDATING" || status == "" }

func compareKeys(got, want []types.KeySchemaElement, defined []types.AttributeDefinition) error {
	if got, want := describeKeys(got), describeKeys(want); got != want {
		return fmt.Errorf("has the keys %s, not %s", got, want)
	}
	for _, attribute := range defined {
		name := aws.ToString(attribute.AttributeName)
		isKey := slices.ContainsFunc(got, func(key types.KeySchemaElement) bool { return aws.ToString(key.AttributeName) == name })
		if isKey && attribute.AttributeType != types.ScalarAttributeTypeS {
			return fmt.Errorf("has a key %s that is not a string", name)
		}
	}
	return nil
}

func describeKeys(keys []types.KeySchemaElement) string {
	var parts []string
	for _, key := range keys {
		parts = append(parts, fmt.Sprintf("%s (%s)", aws.ToString(key.AttributeName), key.KeyType))
	}
	return strings.Join(parts, " and ")
}

func covers(got, want *types.Projection) bool {
	if got == nil || got.ProjectionType == types.ProjectionTypeAll {
		return true
	}
	return want.ProjectionType != types.ProjectionTypeAll &&
		!slices.ContainsFunc(want.NonKeyAttributes, func(name string) bool { return !slices.Contains(got.NonKeyAttributes, name) })
}
