//go:build full

package report_test

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"navismoke/internal/report"
)

// chromium opens an address headless and returns what the browser printed.
func chromium(t *testing.T, address string, flags ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium does not start as root without it
	}
	out, err := exec.CommandContext(ctx, "chromium", append(flags, address)...).Output()
	if err != nil {
		t.Fatalf("run chromium, which must be on PATH: %v", err)
	}
	return string(out)
}

// inspector shows each report in a frame, at a phone's width and a desktop's, and prints what it finds there.
const inspector = `<link rel="icon" href="data:,"><pre></pre>
<iframe width=360 src=/plain></iframe><iframe width=1200 src=/plain></iframe>
<iframe width=360 src=/hostile></iframe><iframe width=1200 src=/hostile></iframe>
<script>onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const cards = all(".card").map(card => card.classList[1] + (card.open ? "+" : "")).join(" ");
    all("details").forEach(card => card.open = true);
    const foreign = all("script, img, iframe, link, object, form, base, [style], [onerror], [onfocus]").length +
      all("a").filter(a => !/^(#s\d+$|https:\/\/acme\.slack\.com\/)/.test(a.getAttribute("href"))).length;
    const text = page.body.textContent;
    page.body.append(Object.assign(page.createElement("script"), {textContent: "window.ran = true"}));
    return {cards, foreign, text, ran: !!frame.contentWindow.ran, colour: getComputedStyle(page.body).backgroundColor,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth};
  });
  document.querySelector("pre").textContent = JSON.stringify(seen);
}</script>`

func TestFullHTMLInChromium(t *testing.T) {
	attack := `"'></title></style></svg></details><script>window.ran=true</script><img src=/leak onerror="window.ran=true">` +
		`<a href="javascript:window.ran=true" onfocus=x>{{.}}<!--` + strings.Repeat("W", 300)
	hostile := everything()
	poisonRun(hostile, func() string { return attack })
	hostile.Setup.Workspace = "javascript:window.ran=true//"
	pages := map[string][]byte{"/": []byte(inspector), "/plain": report.HTML(deploy()), "/hostile": report.HTML(hostile)}
	var leaks atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == nil {
			leaks.Add(1)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write(pages[r.URL.Path])
	}))
	defer server.Close()

	for scheme, colour := range []string{"rgb(16, 19, 24)", "rgb(245, 246, 248)"} {
		dom := chromium(t, server.URL, "--dump-dom", "--blink-settings=preferredColorScheme="+strconv.Itoa(scheme))
		var frames []struct {
			Cards, Text, Colour string
			Foreign, Overflow   int
			Ran                 bool
		}
		printed := regexp.MustCompile(`(?s)^.*?<pre>|</pre>.*`).ReplaceAllString(dom, "")
		if err := json.Unmarshal([]byte(html.UnescapeString(printed)), &frames); err != nil || len(frames) != 4 {
			t.Fatalf("got %d frames (error: %v):\n%s", len(frames), err, dom)
		}
		for i, f := range frames {
			if f.Ran || f.Foreign != 0 || f.Overflow != 0 || f.Colour != colour {
				t.Errorf("frame %d: script ran: %t, %d foreign elements, %d px too wide, on %s; want %s", i, f.Ran, f.Foreign, f.Overflow, f.Colour, colour)
			}
		}
		if want := "fail+ fail+ skip pass pass pass pass"; frames[0].Cards != want {
			t.Errorf("got cards %q, want %q", frames[0].Cards, want)
		}
		wantAll(t, frames[0].Text, "400: field 'priority' is required", "The only call to create_issue returned an error.")
		wantAll(t, frames[2].Text, attack)
		if got := len(strings.Fields(frames[2].Cards)); got != hostile.Summary().Total {
			t.Errorf("got %d cards, want %d", got, hostile.Summary().Total)
		}
	}
	if leaks.Load() != 0 {
		t.Errorf("the pages made %d requests", leaks.Load())
	}
	if *update {
		chromium(t, server.URL+"/plain", "--screenshot=../../docs/report.png", "--window-size=1100,916", "--hide-scrollbars")
	}
}
