VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TELEGRAM = cmd/testbot-telegram

# Go compiles every dependency again for each set of flags, so all commands use the flags of the release.
# "make test RACE=-race" adds the race detector, which needs a C compiler.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# Tests that start the binary use the one from "make build". Go's test cache cannot see it change.
TEST = TESTBOT_BINARY='$(CURDIR)/bin/testbot' go test -count=1

# Each piece of Python has its own environment in bin/. The build and "make test" need none.
PYTHON_TOOLS = bin/python-tools/bin
PYTHON_AGENT = examples/python-agent
RECORDER = scripts/record-spans
RECORDED = internal/trace/spans/testdata/recorded
STORES = internal/trial/stores/testdata/python
SMALL_MODEL = scripts/small-model

.PHONY: build demo test test-full interop chaos bench dist lint lint-python record-spans stores small-model postgres

build:
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/testbot ./cmd/testbot

demo: postgres build
	bin/testbot demo

# Many tests mostly wait, so several packages and tests run at once even on two cores.
test: postgres build
	$(if $(RACE),CGO_ENABLED=1 GORACE=atexit_sleep_ms=0) $(TEST) -p 4 -parallel 4 $(RACE) ./...

# The slow suites are the tests named TestFull*, behind the build tag "full".
# They need Chromium, curl, Node 22, Python 3.11 and PgBouncer.
test-full: postgres build bin/venv/$(PYTHON_AGENT)
	$(TEST) -p 1 -parallel 8 -tags full -timeout 40m -run '^TestFull' $$(grep -rl --include='*_test.go' '^func TestFull' . | xargs -n1 dirname | sort -u)
	cd $(TELEGRAM) && $(TEST) ./...

interop: postgres build bin/venv/$(PYTHON_AGENT)
	$(TEST) -parallel 8 -tags full -timeout 20m -run '^TestFull' ./internal/trial/interop

chaos: postgres build
	$(TEST) -tags full -timeout 40m -v -run '^TestFullChaos$$' ./internal/trial/chaos -runs 200

bench: postgres build
	$(TEST) -tags full -run '^$$' -bench . -benchtime 1x -timeout 30m ./internal/trial/bench ./internal/trace/otlp

# Runs the real agent frameworks against a scripted model, and replaces the fixtures. FRAMEWORKS=strands records one.
record-spans: bin/venv/$(RECORDER)
	$</bin/python $(RECORDER)/record.py $(RECORDED) $(FRAMEWORKS)

# Reads traces from a real Phoenix, and checks the mock of Langfuse against its SDK. Jaeger is in test-full.
stores: postgres bin/venv/$(STORES)
	STORES_PYTHON='$(CURDIR)/bin/venv/$(STORES)/bin/python' $(TEST) -p 1 -tags full -timeout 30m -run '^TestPython' ./internal/trace/store ./cmd/testbot

# Runs doctor and a slice of calibrate against llama.cpp and a model of 135 million weights. It needs micromamba,
# and takes about ten minutes.
small-model: build bin/llama/bin/llama-server bin/small-model.gguf
	LLAMA_SERVER='$(CURDIR)/bin/llama/bin/llama-server' SMALL_MODEL='$(CURDIR)/bin/small-model.gguf' \
		$(TEST) -tags full -timeout 40m -v ./internal/trial/smallmodel

bin/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix '$(CURDIR)/bin/llama' --override-channels --channel conda-forge 'llama.cpp=9222=cpu*'

bin/small-model.gguf: $(SMALL_MODEL)/convert.py | bin/venv/$(SMALL_MODEL)
	HF_HUB_DISABLE_TELEMETRY=1 bin/venv/$(SMALL_MODEL)/bin/python $< $@.part
	mv $@.part $@

dist:
	sh scripts/dist.sh $(VERSION)

lint: bin/golangci-lint lint-python
	@unformatted=$$(gofmt -l .); if [ -n "$$unformatted" ]; then echo "gofmt would change: $$unformatted"; exit 1; fi
	go vet -tags full ./...
	bin/golangci-lint run
	cd $(TELEGRAM) && go vet ./... && $(CURDIR)/bin/golangci-lint run

lint-python: bin/venv/$(RECORDER) bin/venv/$(PYTHON_AGENT) bin/venv/$(SMALL_MODEL)
	$(PYTHON_TOOLS)/ruff format --check .
	$(PYTHON_TOOLS)/ruff check .
	for venv in $^; do $(PYTHON_TOOLS)/mypy --strict --cache-dir $$venv/mypy --python-executable $$venv/bin/python $${venv#bin/venv/} || exit; done

$(PYTHON_TOOLS)/uv: scripts/python-tools.txt
	python3 -m venv --clear bin/python-tools
	$(PYTHON_TOOLS)/pip install --quiet --requirement $<

bin/venv/%: %/requirements.txt $(PYTHON_TOOLS)/uv
	rm -rf $@
	$(PYTHON_TOOLS)/uv venv --quiet --python $(PYTHON_TOOLS)/python $@
	$(PYTHON_TOOLS)/uv pip sync --quiet --python $@ $< || { rm -rf $@; exit 1; }

bin/golangci-lint:
	GOBIN=$(CURDIR)/bin go install $(GOLANGCI_LINT)

postgres:
	@sh scripts/install-postgres.sh
