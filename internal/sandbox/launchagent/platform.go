package launchagent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

// tick is how often the folder is looked at.
const tick = 25 * time.Millisecond

// settings is the first thing that the agents' process reads on its standard input.
type settings struct {
	Fault                                 Fault
	SlackURL, BotUser, BotToken, AppToken string
}

// platform is the agents' process. It ends abruptly, and keeps nothing in memory.
type platform struct {
	settings
	dir, apiToken string
	// bootID is new at each start.
	bootID string
	slack  *slack.Client
}

// trace is what the operator shows of a run.
type trace struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	ReadyAt string `json:"ready_at"`
	Tools   []tool `json:"tools"`
}

type tool struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

type run struct {
	trace
	Agent, Room, Reference, Request string
	Private                         bool
	// Output is the file that the command leaves when it ends.
	Output string
}

// host runs the agents until its standard input ends, so that it never outlives
// its supervisor. It prints a line once it can be reached.
func host(ctx context.Context, dir string, getenv func(string) string, in io.Reader, out io.Writer) error {
	p := &platform{dir: dir, bootID: rand.Text(), apiToken: getenv("MESH_LAUNCH_API_TOKEN")}
	if err := json.NewDecoder(in).Decode(&p.settings); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _, _ = io.Copy(io.Discard, in); stop() }()
	server, err := serve(p.path(apiSocket), p.api)
	if err != nil {
		return err
	}
	defer server.Close()
	p.slack = slack.New(p.BotToken, slack.OptionAppLevelToken(p.AppToken), slack.OptionAPIURL(p.SlackURL))
	if err := p.resume(ctx); err != nil {
		return err
	}
	socket := socketmode.New(p.slack)
	go func() { _ = socket.RunContext(ctx); stop() }()
	for ticks := time.Tick(tick); err == nil && ctx.Err() == nil; {
		select {
		case <-ticks:
			err = p.collectMail(ctx)
		case e := <-socket.Events:
			switch e.Type {
			case socketmode.EventTypeHello:
				fmt.Fprintln(out, "ready")
			case socketmode.EventTypeEventsAPI:
				err = p.hear(ctx, e.Request.Payload)
				_ = socket.AckCtx(ctx, e.Request.EnvelopeID, nil)
			}
		}
	}
	return err
}

func (p *platform) path(parts ...string) string { return filepath.Join(p.dir, filepath.Join(parts...)) }

func (p *platform) runFile(r *run) string { return p.path("runs", r.Agent+"-"+r.Reference+".json") }

func (p *platform) save(r *run) error { return store(p.runFile(r), r) }

func (p *platform) hear(ctx context.Context, payload []byte) error {
	var m struct {
		Event struct{ TS, User, Channel, Text, Subtype string }
	}
	err := json.Unmarshal(payload, &m)
	e := m.Event
	if err != nil || e.User == p.BotUser || e.Subtype != "" {
		return err
	}
	return p.accept(ctx, run{
		Agent: SlackAgent, Room: e.Channel, Private: strings.HasPrefix(e.Channel, "D"),
		Reference: e.TS, Request: html.UnescapeString(e.Text),
	})
}

// accept records a message as a run, once, and starts on it.
func (p *platform) accept(ctx context.Context, r run) error {
	if exists(p.runFile(&r)) || !enabled(p.dir, r.Agent) && p.Fault != ReplyWhileDisabled {
		return nil
	}
	r.trace = trace{ID: "run-" + rand.Text()[:10], Status: "running", ReadyAt: time.Now().Format(time.RFC3339), Tools: []tool{}}
	if err := p.save(&r); err != nil {
		return err
	}
	go p.finish(ctx, &r, false)
	return nil
}

// resume takes up the runs that a kill cut short.
func (p *platform) resume(ctx context.Context) error {
	runs, err := load[run](p.path("runs"), "*.json")
	for _, r := range runs {
		if r.Status == "running" {
			go p.finish(ctx, &r, true)
		}
	}
	return err
}

func (p *platform) finish(ctx context.Context, r *run, resumed bool) {
	replies, err := p.answer(ctx, r, resumed)
	for _, text := range replies {
		if err == nil {
			err = p.deliver(ctx, r, text)
		}
	}
	if r.Status = "succeeded"; err != nil {
		r.Status = "failed"
	}
	_ = p.save(r) // else the run stays unfinished, which fails its case
}

func (p *platform) deliver(ctx context.Context, r *run, text string) error {
	if r.Agent == MailboxAgent {
		return p.mailReply(r, text)
	}
	_, _, err := p.slack.PostMessageContext(ctx, r.Room, slack.MsgOptionText(text, true), slack.MsgOptionTS(r.Reference))
	return err
}
