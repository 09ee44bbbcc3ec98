package gate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"navismoke/internal/pace"
	"navismoke/internal/record"
)

const (
	// outagePatience is how long the bot may be away, as during its own deploy.
	outagePatience = 10 * time.Minute
	// firstPatience is how long a bot that has never answered is tried, since the address may be wrong.
	firstPatience = 30 * time.Second
	pollInterval  = 500 * time.Millisecond
	maxReport     = 256 << 20
)

// Client drives one run on a bot, or reads its history.
type Client struct {
	base, token string
	http        *http.Client
	patience    time.Duration
	// Away is told when the bot stops answering.
	Away func(error)
}

// NewClient returns a client for the bot at server.
func NewClient(server, token string) (*Client, error) {
	if address, err := url.Parse(server); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--server must be the bot's http or https address, such as http://navi-smoke:8080")
	}
	if token == "" {
		return nil, errors.New("NAVI_SMOKE_API_TOKEN is not set; set it to the token that the bot was started with")
	}
	// A redirect would turn the POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		base: strings.TrimSuffix(server, "/") + "/v1", token: token, patience: firstPatience,
		http: &http.Client{Timeout: time.Minute, CheckRedirect: stay}, Away: func(error) {},
	}, nil
}

// Submit queues a run. However often the request must be repeated, it starts one run.
func (c *Client) Submit(ctx context.Context, r record.Request) (id string, err error) {
	s := submission{
		Scenarios: r.IDs, Tags: r.Tags, SkipTags: r.SkipTags, Failed: r.Failed,
		Label: r.Label, Repeat: r.Repeat, AllowSkips: r.AllowSkips, RequestID: rand.Text(),
	}
	if r.File.Digest != "" {
		s.ScenarioFile = &r.File.Text
	}
	if s.tooLarge() {
		return "", errTooLarge
	}
	if r.Target != "" {
		s.Target = &r.Target
	}
	body, _ := json.Marshal(s)
	return runID(c.call(ctx, http.MethodPost, "/runs", body))
}

// runID reads the run's id from the outcome of a call.
func runID(body []byte, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var a answer
	if json.Unmarshal(body, &a) != nil || a.RunID == "" {
		return "", errors.New("the answer names no run; check that --server is the bot's address")
	}
	return a.RunID, nil
}

// State is as much of the JSON report as a client acts on.
type State struct {
	RunID   string        `json:"run_id"`
	Status  record.Status `json:"status"`
	Stopped string        `json:"stopped"`
	Results []struct {
		ID, Title, Diverged string
		Status              record.Status
	} `json:"results"`
}

// Wait shows each state of a run to see, and returns the last.
func (c *Client) Wait(ctx context.Context, id string, see func(State)) (State, error) {
	for {
		body, err := c.Fetch(ctx, id, "")
		if err != nil {
			return State{}, err
		}
		var state State
		if json.Unmarshal(body, &state) != nil || state.RunID != id {
			return State{}, fmt.Errorf("the answer is not the report of run %s", id)
		}
		if see(state); state.Status != record.Status(record.Queued) && state.Status != record.Status(record.Running) {
			return state, nil
		}
		if err := pace.Sleep(ctx, pollInterval); err != nil {
			return State{}, err
		}
	}
}

// Fetch returns one of a run's reports: "" is the JSON, and the others lie beneath it, as "/junit.xml".
func (c *Client) Fetch(ctx context.Context, id, report string) ([]byte, error) {
	return c.call(ctx, http.MethodGet, "/runs/"+url.PathEscape(id)+report, nil)
}

// call repeats a request while the bot is away.
func (c *Client) call(ctx context.Context, method, path string, body []byte) (answer []byte, err error) {
	again, told := false, false
	stopped := pace.Poll(ctx, pollInterval, time.Now().Add(c.patience), func() bool {
		if answer, again, err = c.once(ctx, method, path, body); again && !told && ctx.Err() == nil {
			c.Away(err)
			told = true
		}
		return !again
	})
	if stopped == nil && again {
		return nil, fmt.Errorf("the bot did not answer for %s: %w", c.patience, err)
	}
	c.patience = outagePatience
	return answer, cmp.Or(stopped, err)
}

func (c *Client) once(ctx context.Context, method, path string, body []byte) (content []byte, again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, true, err
	}
	defer response.Body.Close()
	if content, err = io.ReadAll(io.LimitReader(response.Body, maxReport)); err != nil || response.StatusCode/100 == 2 {
		return content, err != nil, err
	}
	// Only the bot gives a reason. Without one, a 5xx is a proxy in front of a bot that is down.
	var a answer
	_ = json.Unmarshal(content, &a)
	botIsDown := a.Error == "" && response.StatusCode >= 500
	return nil, botIsDown, fmt.Errorf("the bot answered %s: %s", response.Status, cmp.Or(a.Error, "check --server"))
}
