package dynamo

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
)

const purgeAttribute = "purge_at"

// EnablePurging has the table delete items by itself after their Purge time, and reports whether it will. It won't
// if the server has no TTL, if we may not see or set it, or if the table uses it for another attribute.
func (s *Table) EnablePurging(ctx context.Context) (on bool, err error) {
	on, free, err := s.describePurging(ctx)
	if free {
		_, err = call(ctx, s.timeout, s.client.UpdateTimeToLive, &dynamodb.UpdateTimeToLiveInput{
			TableName:               &s.table,
			TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: new(purgeAttribute), Enabled: new(true)},
		})
		on = err == nil
		// DynamoDB takes one change an hour, and another process may just have made this one.
		if hasCode(err, "Validation", "ResourceInUse") {
			on, _, err = s.describePurging(ctx)
		}
	}
	if isUnsupported(err) || isRefusal(err) {
		return false, nil
	}
	return on, s.explain("turn on TTL in", err)
}

// describePurging reports whether the table's TTL is on for our attribute, and whether it is free to be turned on.
func (s *Table) describePurging(ctx context.Context) (on, free bool, err error) {
	out, err := call(ctx, s.timeout, s.client.DescribeTimeToLive, &dynamodb.DescribeTimeToLiveInput{TableName: &s.table})
	if err != nil || out.TimeToLiveDescription == nil {
		return false, false, err
	}
	ttl := out.TimeToLiveDescription
	enabled := ttl.TimeToLiveStatus == types.TimeToLiveStatusEnabled || ttl.TimeToLiveStatus == types.TimeToLiveStatusEnabling
	return enabled && aws.ToString(ttl.AttributeName) == purgeAttribute, ttl.TimeToLiveStatus == types.TimeToLiveStatusDisabled, nil
}

// isUnsupported reports whether the server lacks an operation. Servers have no common way to say so, so this takes any
// answer that blames the request and gives no reason that might pass.
func isUnsupported(err error) bool {
	answer, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || isMissingTable(err) || isRefusal(err) ||
		hasCode(err, "Throttling", "ProvisionedThroughputExceeded", "RequestLimitExceeded", "LimitExceeded") {
		return false
	}
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, answer.HTTPStatusCode())
}

// hasCode ignores the ending "Exception", which some servers add to a code and some don't.
func hasCode(err error, codes ...string) bool {
	named, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, strings.TrimSuffix(named.ErrorCode(), "Exception"))
}
