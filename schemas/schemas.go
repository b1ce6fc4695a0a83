// Package schemas embeds the definitions that the program needs at run time.
package schemas

import _ "embed" // for go:embed

// Table is the DynamoDB table as the JSON input of CreateTable, which
// "aws dynamodb create-table --cli-input-json" takes too.
//
//go:embed table.json
var Table []byte

// OpenAPI describes every HTTP route.
//
//go:embed openapi.yaml
var OpenAPI []byte
