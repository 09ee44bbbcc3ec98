//go:build full

// Package smallmodel runs the judge against llama.cpp's server and a model that is far too small to judge. It shows that
// a real grammar takes our schemas, that real failures get clear messages, and that nonsense is no pass. Run "make small-model".
package smallmodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"navismoke/internal/trial/rig"
)

const (
	key = "key-of-the-test"
	// maxTokens is low because the model often goes round in circles.
	maxTokens = 300
)

// startServer returns the server's address. Its context is the model's own, 8,192 tokens.
func startServer(t *testing.T) string {
	program, model := os.Getenv("LLAMA_SERVER"), os.Getenv("SMALL_MODEL")
	if program == "" || model == "" {
		t.Fatal("LLAMA_SERVER or SMALL_MODEL is not set; run make small-model")
	}
	address := rig.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), program, "--model", model, "--host", host, "--port", port, "--api-key", key,
		"--offline", "--no-webui", "--parallel", "1", "--threads", "1", "--seed", "1")
	server.Env = []string{"HOME=" + t.TempDir()}
	rig.StartServer(t, server, "http://"+address+"/health")
	return "http://" + address
}

// witness stands between the judge and the server, and holds each finished answer to the schema that was sent.
type witness struct {
	*testing.T
	server string

	mu sync.Mutex // guards finished
	// finished counts those answers for each schema that the server took, which is named by its fields.
	finished map[string]int
}

func (w *witness) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	question, _ := io.ReadAll(r.Body)
	request, _ := http.NewRequestWithContext(r.Context(), r.Method, w.server+r.URL.Path, bytes.NewReader(question))
	request.Header = r.Header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		http.Error(out, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusOK {
		if err := w.check(question, answer); err != nil {
			w.Errorf("%v\n%s", err, answer)
		}
	}
	out.WriteHeader(response.StatusCode)
	_, _ = out.Write(answer)
}

func (w *witness) check(question, answer []byte) error {
	var both struct {
		ResponseFormat struct {
			JSONSchema struct{ Schema map[string]any } `json:"json_schema"`
		} `json:"response_format"`
		Choices []struct {
			Message      struct{ Content string }
			FinishReason string `json:"finish_reason"`
		}
	}
	if err := cmp.Or(json.Unmarshal(question, &both), json.Unmarshal(answer, &both)); err != nil {
		return err
	}
	schema, choice := both.ResponseFormat.JSONSchema.Schema, both.Choices[0]
	name := fmt.Sprint(schema["required"])
	w.Logf("%s ended by %s: %.600q", name, choice.FinishReason, choice.Message.Content)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.finished[name] += 0; choice.FinishReason != "stop" {
		return nil
	}
	w.finished[name]++
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(choice.Message.Content))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:answer", schema); err != nil {
		return err
	}
	return compiler.MustCompile("urn:answer").Validate(value)
}

// newRig returns a sandbox whose judge is at a URL, with a limit on the tokens of an answer.
func newRig(t *testing.T, url string, limit int) *rig.Rig {
	r := rig.NewExporter(t, rig.Quick, func(*rig.Exporter, rig.Heard) {}).Rig
	binary, err := rig.Binary(t.TempDir())
	r.Must(err)
	r.Binary, r.Vars["OPENAI_API_KEY"] = binary, key
	r.Write("scenarios.yaml", "- {id: sum, title: Adds, message: What is 2 + 2, expect: The reply gives 4., reply_contains: ['4']}\n")
	judge := fmt.Sprintf("provider: openai, model: small, base_url: '%s', max_tokens: %d, timeout: 10m", url, limit)
	r.Edit("config.yaml", "provider: rules", judge)
	return r
}

// run wants the command's output to hold each of the parts, and returns it.
func run(r *rig.Rig, command string, parts ...string) string {
	r.TB.Helper()
	p := r.Start(strings.Fields(command)...)
	status := p.Wait()
	output := fmt.Sprintf("%s%sexit status %d", &p.Stdout, &p.Stderr, status)
	r.TB.Logf("testbot %s\n%s", command, output)
	for _, part := range parts {
		if !strings.Contains(output, part) {
			r.TB.Errorf("the output lacks %q", part)
		}
	}
	return output
}

// slice returns the built-in cases with these ids.
func slice(r *rig.Rig, ids ...string) (cases string) {
	all, err := os.ReadFile("../../model/calibrate/cases.jsonl")
	r.Must(err)
	for line := range strings.Lines(string(all)) {
		if slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(line, `"id":"`+id+`"`) }) {
			cases += line
		}
	}
	return cases
}

func calibrate(t *testing.T, url string, ids ...string) {
	r := newRig(t, url+"/v1", maxTokens)
	r.Write("slice.jsonl", slice(r, ids...))
	output := run(r, "calibrate --concurrency 1 slice.jsonl", fmt.Sprintf("of %d cases\n", len(ids)))
	if strings.Contains(output, "False passes:") {
		t.Error("a bad case passed")
	}
}

// withClaim answers the question for a scenario's claims itself, and passes on the others.
func withClaim(claim string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		question, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(question)); !bytes.Contains(question, []byte(`"required":["claims",`)) {
			next.ServeHTTP(w, r)
			return
		}
		answer := `{"claims": [` + claim + `], "ends": [{"ending": "success", "quote": ""}]}`
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}, "finish_reason": "stop"}]}`, answer)
	}
}

func TestSmallModel(t *testing.T) {
	server := startServer(t)
	w := &witness{T: t, server: server, finished: map[string]int{}}
	proxy := httptest.NewServer(w)
	t.Cleanup(proxy.Close)

	t.Run("a failure names its remedy", func(t *testing.T) {
		r := newRig(t, server+"/v1", 2)
		run(r, "calibrate", "raise judge.max_tokens", "exit status 2")
		r.Vars["OPENAI_API_KEY"] = "another-key"
		run(r, "calibrate", "the key in OPENAI_API_KEY was refused", "exit status 2")
		run(newRig(t, server+"/api", maxTokens), "calibrate", "judge.base_url", "exit status 2")
		run(newRig(t, "http://"+rig.FreeAddress(t), maxTokens), "calibrate", "judge.base_url", "exit status 2")
	})
	t.Run("doctor refuses the model", func(t *testing.T) {
		run(newRig(t, proxy.URL+"/v1", maxTokens), "doctor", "OK    judge", "FAIL  full-size question", "context", "FAIL  known-bad case")
	})
	t.Run("calibrate passes no bad case", func(t *testing.T) { calibrate(t, proxy.URL, "wrong-number-good", "wrong-number-bad") })
	// The model seldom gets past its own claims, so a sound one is given, to bring it to both questions about a turn.
	t.Run("nor with a sound claim", func(t *testing.T) {
		const claim = `{"about": "other", "kind": "agent_did", "text": "Navi creates the task."}`
		proxy := httptest.NewServer(withClaim(claim, w))
		defer proxy.Close()
		calibrate(t, proxy.URL, "failed-call-bad")
	})
	for _, name := range slices.Sorted(maps.Keys(w.finished)) {
		t.Logf("the server took the schema %s, and finished %d answers in it", name, w.finished[name])
	}
}
