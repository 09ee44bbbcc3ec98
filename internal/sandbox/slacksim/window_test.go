package slacksim_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"navismoke/internal/sandbox/slacksim"
)

func fetch(t *testing.T, method, url, body string) (status int, answer string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	ok(t, err)
	resp, err := http.DefaultClient.Do(req)
	ok(t, err)
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	ok(t, err)
	return resp.StatusCode, string(raw)
}

func TestWindow(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	w.Post(w.dana, w.channel, "", "good morning")
	url := w.OpenWindow(w.dana, w.channel)
	for _, c := range []struct {
		method, url, body string
		status            int
		want              string
	}{
		{http.MethodGet, url, "", http.StatusOK, "good morning"},
		{http.MethodGet, url + "X", "", http.StatusNotFound, "not found"},
		{http.MethodPost, url, "/probe\r\n", http.StatusBadGateway, "probe has no socket for /probe"},
		{http.MethodPost, url, " ", http.StatusBadRequest, "post a message"},
		{http.MethodPost, url, "@Navi mail kim@navi.example", http.StatusOK, "Posted"},
		{http.MethodPost, url, "/other", http.StatusBadGateway, "no app with the commands scope has /other"},
	} {
		if status, answer := fetch(t, c.method, c.url, c.body); status != c.status || !strings.Contains(answer, c.want) {
			t.Errorf("%s %q: got %d %q, want %d with %q", c.method, c.body, status, answer, c.status, c.want)
		}
	}
	equal(t, "the channel", w.texts(), []string{"good morning", "<@" + w.agent.BotUserID + "> mail kim@navi.example"})
}

func TestEmptyChannelListsNoMembers(t *testing.T) {
	w := newWorkspace(t, slacksim.Options{})
	_, answer := fetch(t, http.MethodGet, w.URL()+"conversations.members?token="+w.probe.BotToken+"&channel="+w.AddChannel("empty"), "")
	if !strings.Contains(answer, `"members":[]`) {
		t.Errorf("got %s, want an empty array of members", answer)
	}
}
