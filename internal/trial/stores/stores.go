// Package stores gives tests a trace store on loopback: a real Jaeger, a real Phoenix, or a [Mock] of any of the three.
package stores

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"navismoke/internal/trial/rig"
)

// Project is where Add files spans. The keys are those that a Mock asks for.
const (
	Project   = "shop"
	Token     = "store-token-of-the-test"
	PublicKey = "pk-lf-of-the-test"
	SecretKey = "sk-lf-of-the-test"
)

// Store is a running store.
type Store struct {
	// Kind is the value of trace.source.
	Kind, URL string
	// Add hands it spans. A real one may take a moment to show them.
	Add func(ptrace.Traces)
}

// At moves a batch in time so that its first span begins at start, and returns it. A span with no times lasts a millisecond.
func At(start time.Time, batch ptrace.Traces) ptrace.Traces {
	first := ^pcommon.Timestamp(0)
	for _, span := range Spans(batch) {
		first = min(first, span.StartTimestamp())
	}
	shift := pcommon.NewTimestampFromTime(start) - first
	for _, span := range Spans(batch) {
		if span.EndTimestamp() == 0 {
			span.SetEndTimestamp(pcommon.Timestamp(time.Millisecond))
		}
		span.SetStartTimestamp(span.StartTimestamp() + shift)
		span.SetEndTimestamp(span.EndTimestamp() + shift)
	}
	return batch
}

// Spans lists the spans of a batch.
func Spans(batch ptrace.Traces) (all []ptrace.Span) {
	for _, resource := range batch.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				all = append(all, span)
			}
		}
	}
	return all
}

// Jaeger builds and starts testdata/jaeger. The first build takes a minute or two.
func Jaeger(t *testing.T) Store {
	binary, address := filepath.Join(t.TempDir(), "jaeger"), rig.FreeAddress(t)
	build := exec.CommandContext(t.Context(), "go", "build", "-o", binary, ".")
	build.Dir = testdata(t, "jaeger")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build Jaeger: %v\n%s", err, out)
	}
	return start(t, "jaeger", address, "/api/v3/services", exec.CommandContext(t.Context(), binary, address))
}

// Phoenix starts Phoenix, with all that would call out turned off.
func Phoenix(t *testing.T) Store {
	address := rig.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := Python(t, "serve_phoenix.py")
	server.Env = append(server.Env, "PHOENIX_HOST="+host, "PHOENIX_PORT="+port, "PHOENIX_WORKING_DIR="+t.TempDir(),
		"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false",
		"PHOENIX_DISABLE_AGENT_ASSISTANT=true", "PHOENIX_ENABLE_MCP_SERVER=false")
	return start(t, "phoenix", address, "/healthz", server)
}

// Python returns a command that runs a script of testdata/python, with none of the caller's environment.
func Python(t *testing.T, script string, args ...string) *exec.Cmd {
	python := os.Getenv("STORES_PYTHON")
	if python == "" {
		t.Fatal("STORES_PYTHON is not set; run make stores")
	}
	command := exec.CommandContext(t.Context(), python, append([]string{testdata(t, "python", script)}, args...)...)
	command.Env = []string{"HOME=" + t.TempDir()}
	return command
}

func testdata(t *testing.T, path ...string) string {
	module, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "internal/trial/stores/testdata", filepath.Join(path...))
}

// start runs a server until the test ends, and returns once a path of it answers.
func start(t *testing.T, kind, address, path string, server *exec.Cmd) Store {
	url := "http://" + address
	rig.StartServer(t, server, url+path)
	return Store{Kind: kind, URL: url, Add: func(batch ptrace.Traces) { export(t, url, batch) }}
}

func export(t *testing.T, url string, batch ptrace.Traces) {
	for _, resource := range batch.ResourceSpans().All() {
		resource.Resource().Attributes().PutStr("service.name", Project)
		resource.Resource().Attributes().PutStr("openinference.project.name", Project)
	}
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(batch) // which cannot fail
	response, err := http.Post(url+"/v1/traces", "application/x-protobuf", bytes.NewReader(body))
	if err != nil {
		t.Error(err)
		return
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("the export got %s", response.Status)
	}
}
