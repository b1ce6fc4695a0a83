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
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const setupTimeout = 3 * time.Minute

var (
	tablePoll = retry.Backoff{First: 20 * time.Millisecond, Longest: 2 * time.Second}
	errNotYet = errors.New("the table is not ready")
)

// Setup creates the table unless it exists, checks its keys and indexes, and waits until it is usable. It is
// safe to repeat and to run from several processes at once.
func (s *Table) Setup(ctx context.Context) error {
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
func (s *Table) createIfMissing(ctx context.Context, want *dynamodb.CreateTableInput) error {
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

func (s *Table) awaitUsable(ctx context.Context, want *dynamodb.CreateTableInput) error {
	return tablePoll.While(ctx, func(err error) bool { return errors.Is(err, errNotYet) }, func() error {
		out, err := call(ctx, s.timeout, s.client.DescribeTable, &dynamodb.DescribeTableInput{TableName: &s.table})
		obstacle := "it is not visible" // as a new table may not be, for some seconds
		if err == nil {
			obstacle, err = inspect(out.Table, want)
		}
		if isMissingTable(err) || err == nil && obstacle != "" {
			return fmt.Errorf("%w: %s", errNotYet, obstacle)
		}
		return err
	})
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
