VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
EXE     := $(shell go env GOEXE)
# On Windows, MinGW's libraries are linked in, since users do not have them.
BUILD   := -ldflags '-s -w -X remit/internal/version.release=$(VERSION) $(if $(EXE),-extldflags -static)'

# Without a C compiler Go would turn cgo off, and fail with an unrelated error.
export CGO_ENABLED := 1
# Every target compiles with the same flags, so that they share one build cache.
export GOFLAGS := -trimpath $(shell go env GOFLAGS)

DIST ?= dist
ZIG  ?= zig

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION))

# The least statement coverage that `make cover` accepts, in percent. A package
# that is named here must exist.
COVER_FLOORS := total=85 trace=95 governance/internal/gate=95
COVER := $(CURDIR)/bin/cover

.PHONY: build install dist cross demo test race cover apidiff e2e lint bench generate

build: ## Build bin/remit and bin/remit-chat
	go build $(BUILD) -o bin/ ./cmd/...

install: ## Install remit and remit-chat into GOBIN, or ~/go/bin
	go install $(BUILD) ./cmd/...

dist: build ## Pack an archive and an MCP bundle for this platform into dist/
	go run ./internal/cmd/dist bin/remit$(EXE) '$(DIST)'

# Nothing built here is kept, so the C is not optimised.
cross: export CGO_CFLAGS := -O0
cross: ## Vet for Windows and macOS; needs MinGW-w64 and zig
	GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc go vet ./...
	GOOS=darwin GOARCH=arm64 CC='$(ZIG) cc -target aarch64-macos' go vet ./...

demo: build ## Take a feature from its request to its audit, in a scratch copy of a sample project
	@go run ./internal/cmd/demo bin/remit testdata/shop.txtar

test: ## Needs only Go, a C compiler and git
	go test -timeout 20m ./...

race: ## Run the tests, and the binary that they start, under the race detector
	go test -race -timeout 40m ./...

cover: ## Print coverage by package, the binary's runs included; fails under COVER_FLOORS
	rm -rf '$(COVER)' && mkdir -p '$(COVER)/tests' '$(COVER)/binary'
	REMIT_COVERDIR='$(COVER)/binary' go test -timeout 30m -coverpkg ./... ./... -args -test.gocoverdir='$(COVER)/tests' >'$(COVER)/log' || { cat '$(COVER)/log'; exit 1; }
	go tool covdata textfmt -i '$(COVER)/tests,$(COVER)/binary' -o '$(COVER)/profile'
	@go run ./internal/cmd/cover '$(COVER)/profile' $(COVER_FLOORS)

apidiff: ## Fail on an incompatible change to a top-level package since the first release
	@.ci/apidiff

e2e: ## Installs the third-party clients, agent CLIs and test runners that it needs
	go test -tags e2e -count 1 -v -timeout 60m $(if $(RUN),-run '$(RUN)') ./e2e

lint: build ## Lint everything, and check remit against its own contracts
	go vet -tags e2e,bench ./...
	$(GOLANGCI_LINT) run
	bin/remit check

bench: ## Benchmark remit against similar tools; RUN=Write picks some
	go test -tags bench -run '^$$' -bench '$(or $(RUN),.)' -benchtime 1x -timeout 60m ./bench

generate: ## Rewrite the schemas, the reference pages and the snapshots
	go generate ./...
	go test ./cmd/remit -run 'TestReference' -update
