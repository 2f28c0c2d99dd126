VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
EXE     := $(shell go env GOEXE)
# On Windows, MinGW's libraries are linked in, since users do not have them.
BUILD   := -ldflags '-s -w -X remit/internal/version.release=$(VERSION) $(if $(EXE),-extldflags -static)'

# Without a C compiler Go would turn cgo off, and fail far from the cause.
export CGO_ENABLED := 1
# Every target compiles alike, so that they share one build cache.
export GOFLAGS := -trimpath $(shell go env GOFLAGS)

DIST ?= dist
ZIG  ?= zig

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION))

.PHONY: build install dist cross demo test e2e lint bench generate

build: ## Build bin/remit
	go build $(BUILD) -o bin/ ./cmd/remit

install: ## Install remit into GOBIN, or ~/go/bin
	go install $(BUILD) ./cmd/remit

dist: build ## Pack an archive and an MCP bundle for this platform into dist/
	go run ./internal/cmd/dist bin/remit$(EXE) '$(DIST)'

# Nothing built here is kept, so the C is not optimised.
cross: export CGO_CFLAGS := -O0
cross: ## Vet for Windows and macOS; needs MinGW-w64 and zig
	GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc go vet ./...
	GOOS=darwin GOARCH=arm64 CC='$(ZIG) cc -target aarch64-macos' go vet ./...

demo: build ## Tell the whole story on a scratch copy of a sample project
	@go run ./internal/cmd/demo bin/remit testdata/shop.txtar

test: ## Needs only Go, a C compiler and git
	go test -timeout 20m ./...

e2e: ## Installs the outside clients, agent CLIs and test runners that it needs
	go test -tags e2e -count 1 -v -timeout 60m $(if $(RUN),-run '$(RUN)') ./e2e

lint: build ## Lint everything, and hold remit to its own contracts
	go vet -tags e2e,bench ./...
	$(GOLANGCI_LINT) run
	bin/remit check

bench: ## Measure remit beside its peers; RUN=Write picks some
	go test -tags bench -run '^$$' -bench '$(or $(RUN),.)' -benchtime 1x -timeout 60m ./bench

generate: ## Rewrite the schemas, the reference pages and the snapshots
	go generate ./...
	go test ./cmd/remit -run 'TestReference' -update
