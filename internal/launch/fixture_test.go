//go:build full

package launch

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestFullFixtureInChromium(t *testing.T) {
	marker := newMarker()
	// The added script plays the visitor.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `%s<script>
			document.querySelector("input").focus();
			document.execCommand("insertText", false, %q);
			document.title = "before the click: " + document.querySelector("output").textContent;
			document.querySelector("button").click();
		</script>`, Fixture, marker)
	}))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience*time.Second)
	defer cancel()
	page, err := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir(), "--dump-dom", server.URL).Output()
	if err != nil {
		t.Fatalf("run chromium, which must be on the PATH: %v", err)
	}
	for _, want := range []string{"<title>before the click: none yet</title>", ">" + fixtureResult(marker) + "</output>"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("no %s in\n%s", want, page)
		}
	}
}
