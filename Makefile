# The product is built and tested outside the workspace, with exactly the
# dependency versions that "go install" gets.
PRODUCT_GO := GOWORK=off go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# RACE=-race adds the race detector, as CI does. It needs a C compiler, and makes the tests much slower.
RACE ?=
# SQLite is C that was translated to Go, and each connection has its own memory. The race detector can find nothing there that it
# doesn't find in the driver, and would make every query many times slower.
UNCHECKED := -gcflags=github.com/ncruces/go-sqlite3-wasm/...=-race=false
# Name another to use one that is installed, and build none.
GOLANGCI_LINT ?= bin/golangci-lint
# The longest comes first, and the others take turns beside it. Three run alone afterwards: the test of overload
# needs the whole machine, and Chromium drops its requests whenever a container's network comes or goes.
RUN_ALONE := overload browser clients
INTEGRATION_TESTS = ./services/integration/pipeline \
	$(filter-out $(addprefix %/,pipeline faults bench $(RUN_ALONE)),$(shell go list -e ./services/integration/...))

.PHONY: help run build test lint generate test-integration test-faults bench dist backends-up backends-down images

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Serve on 127.0.0.1:8080 from a data folder (ARGS: flags of "serve")
	bin/shortline serve $(ARGS)

build: ## Build bin/shortline
	CGO_ENABLED=0 $(PRODUCT_GO) build -ldflags '-X main.version=$(VERSION)' -o bin/shortline ./services/shortline

# The longest package is named first, or it would run last and alone.
# Without cgo the tests share compiled packages with "make build", and "make lint" runs go vet.
test: ## Run the tests that need nothing but Go
	CGO_ENABLED=$(if $(RACE),1,0) RAPID_SEED=$${RAPID_SEED:-1} RAPID_NOFAILFILE=true \
		$(PRODUCT_GO) test -vet=off $(RACE) $(if $(RACE),$(UNCHECKED)) $(ARGS) ./services/manage ./...

lint: $(filter bin/golangci-lint,$(GOLANGCI_LINT)) ## Run golangci-lint, which includes go vet, on all code
	$(GOLANGCI_LINT) run ./... ./services/integration/...

generate: bin/protoc-gen-go ## Generate pkg/event from schemas/events.proto (needs protoc)
	protoc --plugin=bin/protoc-gen-go --proto_path=schemas --go_out=pkg/event --go_opt=paths=source_relative events.proto

test-integration: ## Test against real Kafka, two DynamoDB API servers and ClickHouse (needs Docker and more: see docs/internals/contributing.md)
	go test -count=1 -p=2 -parallel=4 -timeout=15m $(INTEGRATION_TESTS) $(ARGS)
	go test -count=1 -p=1 -timeout=10m $(addprefix ./services/integration/,$(RUN_ALONE)) $(ARGS)

test-faults: ## Check the promises under crashes and outages (needs Docker; ARGS=-long for the long run)
	go test -count=1 -v -timeout=90m ./services/integration/faults $(ARGS)

bench: ## Measure against nginx (needs Linux, two cores, Docker, nginx and wrk)
	go run ./services/integration/bench $(ARGS)

dist: ## Build the release archives and their checksums in dist/
	@scripts/dist.sh $(VERSION) $(PLATFORMS)

backends-up: ## Start Kafka on 127.0.0.1:9092, the DynamoDB API on :8000 and ClickHouse on :8123 (needs Docker)
	@scripts/backends.sh up

backends-down: ## Remove those servers and their data
	@scripts/backends.sh down

images: ## Build the tests' images from packages, where no container registry is in reach (ARGS: only these)
	@scripts/images/build.sh $(ARGS)

bin/golangci-lint: scripts/tools/lint.mod
	GOWORK=off go -C scripts/tools build -modfile=lint.mod -o ../../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

bin/protoc-gen-go: scripts/tools/go.mod
	GOWORK=off go -C scripts/tools build -o ../../$@ google.golang.org/protobuf/cmd/protoc-gen-go
