VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TELEGRAM = cmd/testbot-telegram

# The race detector needs a C compiler. Where there is none, the tests run without it.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# Some tests build the binary, which Go's test cache cannot see.
TEST = GORACE=atexit_sleep_ms=0 go test -count=1

.PHONY: build demo test test-full interop chaos bench dist lint postgres

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o bin/testbot ./cmd/testbot

demo: postgres build
	bin/testbot demo

# Many tests mostly wait, so several packages run at once even on two cores.
test: postgres
	$(if $(RACE),,@echo "No C compiler: testing without the race detector.")
	$(TEST) -p 4 $(RACE) ./...

# The slow suites are the tests named TestFull*, behind the build tag "full".
# They need Chromium, curl, Node and PgBouncer.
test-full: postgres
	$(TEST) -p 1 -tags full -timeout 40m -run '^TestFull' $$(grep -rl --include='*_test.go' '^func TestFull' . | xargs -n1 dirname | sort -u)
	cd $(TELEGRAM) && $(TEST) ./...

interop: postgres
	$(TEST) -tags full -run '^TestFull' ./internal/trial/interop

chaos: postgres
	$(TEST) -tags full -timeout 40m -v -run '^TestFullChaos$$' ./internal/trial/chaos -runs 200

bench: postgres
	CGO_ENABLED=0 go test -tags full -run '^$$' -bench . -benchtime 1x -timeout 30m ./internal/trial/bench

dist:
	sh scripts/dist.sh $(VERSION)

lint: bin/golangci-lint
	@unformatted=$$(gofmt -l .); if [ -n "$$unformatted" ]; then echo "gofmt would change: $$unformatted"; exit 1; fi
	go vet -tags full ./...
	bin/golangci-lint run
	cd $(TELEGRAM) && go vet ./... && $(CURDIR)/bin/golangci-lint run

bin/golangci-lint:
	GOBIN=$(CURDIR)/bin go install $(GOLANGCI_LINT)

postgres:
	@sh scripts/install-postgres.sh
