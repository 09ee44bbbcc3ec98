VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"
GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The race detector needs a C compiler. Where there is none, the tests run without it.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build demo test test-full lint postgres

build:
	$(BUILD) -o bin/testbot ./cmd/testbot

demo: postgres build
	bin/testbot demo

test: postgres
	$(if $(RACE),,@echo "No C compiler: testing without the race detector.")
	go test $(RACE) ./...

# The slow suites are the tests named TestFull*, behind the build tag "full".
test-full: postgres
	go test -tags full -timeout 30m -run '^TestFull' ./...

lint: bin/golangci-lint
	@unformatted=$$(gofmt -l .); if [ -n "$$unformatted" ]; then echo "gofmt would change: $$unformatted"; exit 1; fi
	go vet -tags full ./...
	bin/golangci-lint run

bin/golangci-lint:
	GOBIN=$(CURDIR)/bin go install $(GOLANGCI_LINT)

postgres:
	@sh scripts/install-postgres.sh
