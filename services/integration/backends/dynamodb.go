package backends

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/testcontainers/testcontainers-go"

	"github.com/shortline-dev/shortline/services/integration/ports"
)

const (
	defaultDynamoDBImage = "node:22-slim"
	dynoxideImage        = "shortline-test/dynoxide"
)

//go:embed dynalite.sh
var dynaliteCommand string

// DynamoDB is a server of the DynamoDB API that keeps its tables on disk.
// It accepts any credentials and any region.
type DynamoDB struct {
	*Server
}

// StartDynamoDB returns dynalite with no tables, once it answers.
func StartDynamoDB(ctx context.Context) (*DynamoDB, error) {
	return startTableServer(ctx, cmp.Or(os.Getenv("SHORTLINE_TEST_DYNAMODB_IMAGE"), defaultDynamoDBImage), "sh", "-c", dynaliteCommand)
}

// StartDynoxide returns Dynoxide with no tables, once it answers. Like AWS and unlike dynalite, it has PartiQL and TTL.
// Its image comes from "make images".
func StartDynoxide(ctx context.Context) (*DynamoDB, error) {
	return startTableServer(ctx, dynoxideImage, "dynoxide", "--host", "0.0.0.0", "--port", "8000", "--db-path", "/tmp/tables.db")
}

// StartDynoxideInMemory is StartDynoxide for a test that stores much. Its data does not outlive Kill.
func StartDynoxideInMemory(ctx context.Context) (*DynamoDB, error) {
	return startTableServer(ctx, dynoxideImage, "dynoxide", "--host", "0.0.0.0", "--port", "8000")
}

func startTableServer(ctx context.Context, image string, command ...string) (*DynamoDB, error) {
	engine, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	db := &DynamoDB{&Server{Addr: ports.Free(), name: "dynamodb", engine: engine}}
	db.probe = db.ping

	err = db.create(ctx, image, map[string]string{"8000/tcp": db.Addr}, testcontainers.WithCmd(command...))
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	if err := db.Start(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Endpoint is the server's URL.
func (db *DynamoDB) Endpoint() string {
	return "http://" + db.Addr
}

// Close removes the server and its data.
func (db *DynamoDB) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return errors.Join(db.remove(ctx), db.engine.Close())
}

func (db *DynamoDB) ping(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, db.Endpoint(), nil)
	if err != nil {
		return fmt.Errorf("build a health request: %w", err)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("ask for health: %w", err)
	}
	return response.Body.Close()
}
