package launchagent

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"navismoke/internal/sandbox/slacksim"
)

// Options configure a Deployment.
type Options struct {
	// Command calls Play, given a part and a folder as two more arguments.
	Command []string
	// Env is the base of every program's environment. It needs a PATH.
	Env []string
	// Fixture is the page to serve for the browser case.
	Fixture string
	Fault   Fault
}

// Deployment is a simulated Slack, the fixture's server, and the agents' process with its supervisor.
type Deployment struct {
	// Dir holds the durable state, and goes with Close.
	Dir   string
	Slack *slacksim.Server
	// Env is the environment for the matrix's programs, credentials included.
	Env []string

	options        Options
	app            slacksim.Installation
	direct, shared string
	fixture        *httptest.Server
	closers        []func()

	mu       sync.Mutex // guards the rest
	process  *exec.Cmd
	restarts int
	closed   bool
}

// Start returns once the agents can be reached.
func Start(options Options) (_ *Deployment, err error) {
	d := &Deployment{options: options}
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if d.Dir, err = os.MkdirTemp("", "launch-"); err != nil {
		return nil, err
	}
	d.closers = append(d.closers, func() { _ = os.RemoveAll(d.Dir) })
	for _, name := range []string{"inbox", "mail", "runs", "workspace"} {
		if err := os.Mkdir(filepath.Join(d.Dir, name), 0o700); err != nil {
			return nil, err
		}
	}
	if err := d.startSlack(); err != nil {
		return nil, err
	}
	d.Env = append(slices.Clone(options.Env), "MESH_LAUNCH_API_TOKEN="+rand.Text(), "MESH_LAUNCH_SLACK_USER_TOKEN="+d.installTester())
	d.fixture = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, options.Fixture)
	}))
	d.closers = append(d.closers, d.fixture.Close)
	if err := d.spawn(); err != nil {
		return nil, err
	}
	supervisor, err := serve(filepath.Join(d.Dir, supervisorSocket), func(w http.ResponseWriter, r *http.Request) {
		if d.restart(r.Context()) != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	if err != nil {
		return nil, err
	}
	d.closers = append(d.closers, func() { _ = supervisor.Close() })
	return d, nil
}

func (d *Deployment) startSlack() (err error) {
	if d.Slack, err = slacksim.Start(slacksim.Options{}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.Slack.Close)
	d.app = d.Slack.Install(slacksim.App{
		Name: SlackAgent, BotScopes: []string{"app_mentions:read", "chat:write", "im:history"},
		Events: []string{"app_mention", "message.im"},
	})
	return nil
}

// installTester adds the test participant and their two rooms, and returns their token.
func (d *Deployment) installTester() string {
	tester := d.Slack.AddUser("tester")
	d.direct = d.Slack.DM(tester, d.app.BotUserID)
	d.shared = d.Slack.AddPrivateChannel("launch-checks", tester, d.Slack.AddUser("onlooker"), d.app.BotUserID)
	scopes := []string{"chat:write", "im:history", "groups:history"}
	return d.Slack.Install(slacksim.App{Name: "driver", Installer: tester, UserScopes: scopes}).UserToken
}

func (d *Deployment) command(part string) []string {
	return append(slices.Clone(d.options.Command), part, d.Dir)
}

// spawn starts the agents' process, and waits until it is ready.
func (d *Deployment) spawn() error {
	argv := d.command("agent")
	cmd := exec.Command(argv[0], argv[1:]...)
	// In a group of its own, it is still there to be enabled again after a Ctrl-C.
	cmd.Env, cmd.SysProcAttr = d.Env, &syscall.SysProcAttr{Setpgid: true}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	d.process = cmd
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	err := json.NewEncoder(in).Encode(settings{d.options.Fault, d.Slack.URL(), d.app.BotUserID, d.app.BotToken, d.app.AppToken})
	if err == nil {
		_, err = bufio.NewReader(out).ReadString('\n')
	}
	if err != nil {
		return fmt.Errorf("start the stand-in's process: %w", err)
	}
	return nil
}

func (d *Deployment) kill() {
	if d.process != nil {
		_ = d.process.Process.Kill()
		_ = d.process.Wait()
	}
}

func (d *Deployment) restart(ctx context.Context) error {
	for d.options.Fault == LateRestart && d.busy() && ctx.Err() == nil {
		time.Sleep(tick)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errors.New("the deployment is closed")
	}
	d.kill()
	d.restarts++
	return d.spawn()
}

func (d *Deployment) busy() bool {
	runs, _ := load[trace](filepath.Join(d.Dir, "runs"), "*.json")
	return slices.ContainsFunc(runs, func(t trace) bool { return t.Status == "running" })
}

// Restarts counts the times that the agents' process was killed and started again.
func (d *Deployment) Restarts() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.restarts
}

// Enabled reports whether an agent is enabled.
func (d *Deployment) Enabled(agent string) bool { return enabled(d.Dir, agent) }

// Close stops everything and removes the folder.
func (d *Deployment) Close() {
	d.mu.Lock()
	d.closed = true
	d.kill()
	d.mu.Unlock()
	for _, closer := range slices.Backward(d.closers) {
		closer()
	}
}

// WriteMatrix writes a matrix into the folder, and returns its
// path. The address of Slack's API is added to slackDriver as a last argument.
func (d *Deployment) WriteMatrix(slackDriver ...string) (string, error) {
	profile := func(connector, agent, user, direct, shared string, driver []string) map[string]any {
		return map[string]any{
			"name": connector + "-local", "agent": agent, "connector": connector, "connector_id": agent + "-connector",
			"backend": "local", "driver": driver, "agent_user": user, "direct": direct, "shared": shared,
		}
	}
	// The limits are generous, except where a fault has one waited out.
	timeout, command := 120, 110
	if d.options.Fault == SilentRoom {
		timeout, command = 15, 14
	}
	if d.options.Fault == LateRestart {
		command = 1
	}
	path := filepath.Join(d.Dir, "matrix.json")
	return path, store(path, map[string]any{
		"isolated": true, "required_connectors": []string{"slack", "mailbox"}, "required_backends": []string{"local"},
		"operator": d.command("operator"), "restart_command": d.command("restart"), "browser_fixture_url": d.fixture.URL,
		"timeout_seconds": timeout, "command_seconds": command, "restart_delay_seconds": 0.1,
		"poll_seconds": 0.2, "duplicate_window_seconds": 0.2,
		"profiles": []map[string]any{
			profile("slack", SlackAgent, d.app.BotUserID, d.direct, d.shared, append(slices.Clone(slackDriver), d.Slack.URL())),
			profile("mailbox", MailboxAgent, "agent", "direct", "shared", d.command("driver")),
		},
	})
}
