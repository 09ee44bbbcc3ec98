// Package gate is the HTTP side of the bot, and its client: a pipeline queues a
// run, waits for it and fetches its reports, and a person reads the history.
package gate

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/record/history"
	"navismoke/internal/report"
	"navismoke/internal/smoke"
)

const (
	// maxBody is for all but the scenario file.
	maxBody      = 64 << 10
	maxFile      = 1 << 20
	maxRequestID = 200
	// maxEscaped is how many bytes JSON may write for one, as in \u003c.
	maxEscaped = 6
)

var (
	errTooLarge    = fmt.Errorf("the body is over the limit of %d KB, and %d MB for scenario_file", maxBody>>10, maxFile>>20)
	errFileRefused = errors.New("this bot runs only its own scenarios; start it with serve --accept-scenarios, or send no scenario file")
)

// Queue is the bot's queue of runs.
type Queue interface {
	Knows(key string) bool
	Check(record.Request) error
	Submit(request record.Request, key string) (smoke.Receipt, error)
	Run(target, id string) (*record.Run, error)
	History(target string) (history.Environment, error)
}

// submission is the body of POST /v1/runs.
type submission struct {
	Scenarios  []string `json:"scenarios,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	Label      string   `json:"label,omitempty"`
	Repeat     int      `json:"repeat,omitempty"`
	Failed     bool     `json:"failed,omitempty"`
	AllowSkips bool     `json:"allow_skips,omitempty"`
	RequestID  string   `json:"request_id,omitempty"`
	SkipTags   []string `json:"skip_tags,omitempty"`
	// Target is nil for the default one.
	Target *string `json:"target,omitempty"`
	// ScenarioFile is YAML to run in place of the bot's own.
	ScenarioFile *string `json:"scenario_file,omitempty"`
}

func (s submission) request() record.Request {
	request := record.Request{
		IDs: s.Scenarios, Tags: s.Tags, SkipTags: s.SkipTags, Failed: s.Failed,
		Label: s.Label, Repeat: s.Repeat, AllowSkips: s.AllowSkips,
	}
	if s.Target != nil {
		request.Target = *s.Target
	}
	if s.ScenarioFile != nil {
		request.File = record.NewSentFile(*s.ScenarioFile)
	}
	return request
}

func (s submission) tooLarge() bool {
	if s.ScenarioFile != nil && len(*s.ScenarioFile) > maxFile {
		return true
	}
	s.ScenarioFile = nil
	rest, _ := json.Marshal(s) // strings, numbers and lists always encode
	return len(rest) > maxBody
}

// answer is the body of every answer that is not a report.
type answer struct {
	RunID string `json:"run_id,omitempty"`
	Error string `json:"error,omitempty"`
}

// Server serves the routes.
type Server struct {
	Queue Queue
	// Token must not be empty.
	Token string
	// Ready reports whether the socket is up.
	Ready func() bool
	// Mask removes secrets from an error.
	Mask func(string) string
	// AcceptScenarios lets a request bring its own scenario file.
	AcceptScenarios bool
}

// Handler returns the routes. All but the two probes need the token.
func (s Server) Handler() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("POST /v1/runs", s.submit)
	api.HandleFunc("GET /v1/runs/{id}", s.progress)
	api.HandleFunc("GET /v1/runs/{id}/junit.xml", s.rendered("application/xml", report.JUnit))
	api.HandleFunc("GET /v1/runs/{id}/report.html", s.rendered("text/html", report.HTML))
	api.HandleFunc("GET /v1/runs/{id}/report.md", s.rendered("text/markdown", report.Markdown))
	api.HandleFunc("GET /v1/runs/{id}/report.txt", s.rendered("text/plain", terminalReport))
	api.HandleFunc("GET /v1/history", s.lookUp(recentRuns))
	api.HandleFunc("GET /v1/explain", s.lookUp(explanation))

	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.Ready() {
			http.Error(w, "not connected to Slack", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if !s.authorized(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.refuse(w, http.StatusUnauthorized, errors.New("send the bot's NAVI_SMOKE_API_TOKEN as a bearer token"))
			return
		}
		api.ServeHTTP(w, r)
	})
	return routes
}

func terminalReport(run *record.Run) []byte { return []byte(report.Terminal(run)) }

// authorized compares digests, so that not even the token's length shows in the time taken.
func (s Server) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer") && s.Token != ""
}

func reply(w http.ResponseWriter, status int, a answer) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(a)
}

func (s Server) refuse(w http.ResponseWriter, status int, err error) {
	reply(w, status, answer{Error: s.Mask(err.Error())})
}

func readSubmission(w http.ResponseWriter, r *http.Request) (body submission, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody+maxEscaped*maxFile))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return body, fmt.Errorf("the body must be one JSON object with any of scenarios, tags, skip_tags, target, label, repeat, "+
			"failed, allow_skips, scenario_file and request_id: %w", err)
	}
	switch _, err := decoder.Token(); {
	case !errors.Is(err, io.EOF):
		return body, errors.Join(errors.New("the body must hold one JSON object, and nothing after it"), err)
	case len(body.RequestID) > maxRequestID:
		return body, fmt.Errorf("request_id is over the limit of %d bytes", maxRequestID)
	case body.ScenarioFile != nil && *body.ScenarioFile == "":
		return body, errors.New("scenario_file is empty; leave it out to run the bot's own")
	case body.Target != nil && *body.Target == "":
		return body, errors.New("target is empty; name one, or leave it out for the default")
	case (body.Scenarios != nil || body.Tags != nil) && len(body.Scenarios)+len(body.Tags) == 0:
		return body, errors.New("an empty list selects nothing; leave it out to run every scenario")
	}
	return body, nil
}

func (s Server) submit(w http.ResponseWriter, r *http.Request) {
	body, err := readSubmission(w, r)
	if _, cut := errors.AsType[*http.MaxBytesError](err); cut || body.tooLarge() {
		s.refuse(w, http.StatusRequestEntityTooLarge, errTooLarge)
		return
	}
	if body.ScenarioFile != nil && !s.AcceptScenarios {
		s.refuse(w, http.StatusForbidden, errFileRefused)
		return
	}
	request := body.request()
	key := smoke.Key("request", body.RequestID)
	// A repeat gets its run even if it would be refused by now.
	if err == nil && !s.Queue.Knows(key) {
		err = s.Queue.Check(request)
	}
	if err != nil {
		s.refuse(w, http.StatusBadRequest, err)
		return
	}
	switch receipt, err := s.Queue.Submit(request, key); {
	case errors.Is(err, smoke.ErrQueueFull):
		w.Header().Set("Retry-After", "30")
		s.refuse(w, http.StatusTooManyRequests, err)
	case err != nil:
		s.refuse(w, http.StatusInternalServerError, err)
	case receipt.Differs:
		s.refuse(w, http.StatusConflict, fmt.Errorf("this request_id was used for run %s, which had another "+
			"label, selection, option, scenario file or environment; give each request its own request_id", receipt.RunID))
	default:
		w.Header().Set("Location", "/v1/runs/"+receipt.RunID)
		reply(w, http.StatusAccepted, answer{RunID: receipt.RunID})
	}
}

// find returns the run that a request names, or answers the request and returns nil.
func (s Server) find(w http.ResponseWriter, r *http.Request) *record.Run {
	run, err := s.Queue.Run(r.URL.Query().Get("target"), r.PathValue("id"))
	if err != nil {
		s.refuse(w, lookUpStatus(err), err)
	} else if run.Phase == record.Finished {
		run.Phase = record.Running // whether the report could be posted is a part of the result
	}
	return run
}

func (s Server) progress(w http.ResponseWriter, r *http.Request) {
	if run := s.find(w, r); run != nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(report.JSON(run))
	}
}

func (s Server) rendered(contentType string, render func(*record.Run) []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch run := s.find(w, r); {
		case run == nil:
		case run.Phase != record.Reported:
			s.refuse(w, http.StatusConflict, fmt.Errorf("run %s is %s, so it has no report", run.ID, run.Phase))
		default:
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			_, _ = w.Write(render(run))
		}
	}
}
