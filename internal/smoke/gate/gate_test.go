package gate

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/scenario"
	"navismoke/internal/smoke"
)

const token = "the-token"

// fixedQueue gives set answers, and keeps the keys that it was given.
type fixedQueue struct {
	receipt      smoke.Receipt
	refusal, err error
	run          func() *record.Run
	keys         []string
}

func (q *fixedQueue) Knows(string) bool          { return q.receipt.Admission == smoke.Repeated }
func (q *fixedQueue) Check(record.Request) error { return q.refusal }

func (q *fixedQueue) Submit(_ record.Request, key string) (smoke.Receipt, error) {
	q.keys = append(q.keys, key)
	return q.receipt, q.err
}

func (q *fixedQueue) History(string) (history.Environment, error) {
	return history.Environment{}, q.err
}

func (q *fixedQueue) Run(_, _ string) (*record.Run, error) {
	if q.run == nil {
		return nil, q.err
	}
	return q.run(), nil
}

func serve(q Queue, request *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Server{Queue: q, Token: token, Mask: strings.NewReplacer("hunter2", "*").Replace}.Handler().ServeHTTP(answer, request)
	return answer
}

func passedRun(phase record.Phase) *record.Run {
	turn := record.Turn{Step: scenario.Step{Scenario: scenario.Scenario{ID: "A"}}, Verdict: record.Verdict{Status: record.Pass}}
	return &record.Run{ID: "r1", Phase: phase, FinishedAt: time.Now(), Turns: []record.Turn{turn}}
}

func TestEachAnswerOfTheQueueHasItsStatus(t *testing.T) {
	const submit, keyed = "POST /v1/runs", `{"request_id":"build-7"}`
	typo := errors.New("unknown scenario hunter2")
	finished := func() *record.Run { return passedRun(record.Finished) }
	for name, c := range map[string]struct {
		queue       fixedQueue
		route, body string
		status      int
		holds       string
	}{
		"accepted":            {fixedQueue{receipt: smoke.Receipt{RunID: "r1"}}, submit, "", 202, `"run_id":"r1"`},
		"refused":             {fixedQueue{refusal: typo}, submit, "", 400, "unknown scenario *"},
		"repeated":            {fixedQueue{receipt: smoke.Receipt{RunID: "r1", Admission: smoke.Repeated}, refusal: typo}, submit, keyed, 202, `"run_id":"r1"`},
		"request_id reused":   {fixedQueue{receipt: smoke.Receipt{RunID: "r1", Admission: smoke.Repeated, Differs: true}}, submit, keyed, 409, `{"error":"this request_id was used for run r1`},
		"queue full":          {fixedQueue{err: smoke.ErrQueueFull}, submit, "", 429, "waiting already"},
		"disk full":           {fixedQueue{err: errors.New("disk is full")}, submit, "", 500, "disk is full"},
		"unknown field":       {fixedQueue{}, submit, `{"scenario":["A"]}`, 400, "unknown field"},
		"file not accepted":   {fixedQueue{}, submit, `{"scenario_file":"` + strings.Repeat("x", maxFile) + `"}`, 403, "--accept-scenarios"},
		"file too large":      {fixedQueue{}, submit, `{"scenario_file":"x` + strings.Repeat("x", maxFile) + `"}`, 413, "1 MB"},
		"empty target":        {fixedQueue{}, submit, `{"target":""}`, 400, "target is empty"},
		"unknown target":      {fixedQueue{err: smoke.ErrNoTarget}, "GET /v1/history?target=x", "", 400, "no target"},
		"nothing to explain":  {fixedQueue{}, "GET /v1/explain", "", 400, "name a scenario"},
		"unknown run":         {fixedQueue{err: history.ErrNotFound}, "GET /v1/runs/r2", "", 404, "no such run"},
		"report not yet out":  {fixedQueue{run: finished}, "GET /v1/runs/r1", "", 200, `"status": "running"`},
		"JUnit before report": {fixedQueue{run: finished}, "GET /v1/runs/r1/junit.xml", "", 409, "has no report"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		request := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(c.body))
		if got := serve(&c.queue, request); got.Code != http.StatusUnauthorized {
			t.Errorf("%s: %d without the token", name, got.Code)
		}
		request.Header.Set("Authorization", "Bearer "+token)
		if got := serve(&c.queue, request); got.Code != c.status || !strings.Contains(got.Body.String(), c.holds) {
			t.Errorf("%s: %d %s, want %d and %s", name, got.Code, got.Body, c.status, c.holds)
		}
	}
}

// lossyWire serves each request in memory, and loses the answer while lose says so.
type lossyWire struct {
	queue Queue
	lose  func() bool
}

func (w lossyWire) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := serve(w.queue, request)
	if w.lose() {
		return nil, errors.New("connection reset")
	}
	return answer.Result(), nil
}

func clientOf(t *testing.T, q Queue, lose func() bool) *Client {
	client, err := NewClient("http://127.0.0.1:1", token)
	if err != nil {
		t.Fatal(err)
	}
	client.http.Transport = lossyWire{q, lose}
	return client
}

func TestTheClientWaitsOutARestartWithOneRequestID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		q := &fixedQueue{receipt: smoke.Receipt{RunID: "r1"}, run: func() *record.Run {
			if time.Since(began) < 6*time.Minute {
				return passedRun(record.Finished)
			}
			return passedRun(record.Reported)
		}}
		client := clientOf(t, q, func() bool {
			now := time.Since(began)
			return now == 0 || now > time.Second && now < 5*time.Minute
		})
		id, err := client.Submit(t.Context(), record.Request{})
		if err != nil || len(q.keys) != 2 || q.keys[0] == "" || q.keys[0] != q.keys[1] {
			t.Fatalf("Submit = %v, with the keys %q", err, q.keys)
		}
		state, err := client.Wait(t.Context(), id, func(State) {})
		if err != nil || state.Status != record.Pass || time.Since(began) != 6*time.Minute {
			t.Errorf("Wait = %+v, %v after %s", state, err, time.Since(began))
		}
	})
}

func TestTheClientGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := clientOf(t, &fixedQueue{err: errors.New("disk is full")}, func() bool { return false }).Submit(t.Context(), record.Request{})
		if err == nil || !strings.Contains(err.Error(), "disk is full") || time.Since(began) != 0 {
			t.Errorf("a bot that gives a reason: %v after %s", err, time.Since(began))
		}
		_, err = clientOf(t, &fixedQueue{}, func() bool { return true }).Submit(t.Context(), record.Request{})
		if err == nil || time.Since(began) != firstPatience {
			t.Errorf("a bot that never answers: %v after %s", err, time.Since(began))
		}
	})
}
