//go:build full

package launch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/command"
	"navismoke/internal/sandbox/launchagent"
	"navismoke/internal/text/secret"
)

func TestFullEnablingGetsTheWholeTimeout(t *testing.T) {
	t.Parallel()
	m, o := scripted(t, "", oneRun)
	m.Operator = script(fmt.Sprintf(`read -r r; case $r in *set_enabled*) sleep %g;; esac; echo '{"enabled":true}'`, cleanupTime.Seconds()+1))
	if err := newSession(m, o).restore(t.Context(), "launch-check-one"); err != nil {
		t.Error(err)
	}
}

func TestFullCasesThatWaitOutALimit(t *testing.T) {
	t.Parallel()
	expectFailures(t, []failingCase{
		{launchagent.SilentRoom, "privacy", "no_reply_in_time", func(m *Matrix) { m.Timeout = 4 }},
		{launchagent.LateRestart, "restart", "restart_came_after_the_command", func(m *Matrix) { m.RestartDelay = 2 }},
	})
}

func TestFullDocumentedDriver(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		t.Fatal(err)
	}
	path := must(filepath.Abs("../../examples/launch-driver.mjs"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, known := map[string]string{
			`POST /rooms/d {"text":"a \"b\""}`:  `{"id":7}`,
			"GET /messages/7/replies?page=0 ":   `{"replies":[{"id":8,"author":5,"text":"one"},{"id":9,"author":6,"text":"other"}],"next":1}`,
			"GET /messages/7/replies?page=1 ":   `{"replies":[{"id":10,"author":5,"text":"two"}]}`,
			"GET /messages/cut/replies?page=0 ": `{"replies":[],"next":1}`,
		}[fmt.Sprintf("%s %s %s", r.Method, r.URL, must(io.ReadAll(r.Body)))]
		if !known || r.Header.Get("Authorization") != "Bearer "+knownSecret {
			w.WriteHeader(http.StatusNotFound)
			answer = `{"replies":[]}`
		}
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	env := []string{"PATH=" + os.Getenv("PATH"), "CHAT_URL=" + server.URL, "CHAT_TOKEN=" + knownSecret}
	d := driver{command.Command{Argv: []string{path}, Env: env, Timeout: patience * time.Second}, secret.New(), "5"}
	got := must(d.history(t.Context(), "d", must(d.send(t.Context(), "d", `a "b"`))))
	if diff := cmp.Diff([]message{{"8", new("one")}, {"10", new("two")}}, got); diff != "" {
		t.Error(diff)
	}
	if got, err := d.history(t.Context(), "d", "cut"); err == nil {
		t.Errorf("a missing page gave %v", got)
	}
}
