package launchagent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const (
	apiSocket        = "api.sock"
	supervisorSocket = "supervisor.sock"
)

// operate is the operator, and the worked example of one. It hands the request
// to the platform's API with the token, so it fails while the platform is down.
func operate(ctx context.Context, dir, token string, in io.Reader, out io.Writer) error {
	return post(ctx, filepath.Join(dir, apiSocket), token, in, out)
}

func post(ctx context.Context, socket, token string, in io.Reader, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/", in)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(out, response.Body)
	return err
}

// serve answers on a socket in the folder until the server is closed.
func serve(socket string, handler http.HandlerFunc) (*http.Server, error) {
	_ = os.Remove(socket) // a killed process leaves its own behind
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

// api is the platform's side of the operator.
func (p *platform) api(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+p.apiToken {
		w.WriteHeader(http.StatusUnauthorized)
	} else if answer, err := p.administer(r.Body); err != nil {
		w.WriteHeader(http.StatusBadRequest)
	} else {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (p *platform) administer(body io.Reader) (answer map[string]any, err error) {
	var request struct {
		Action, Agent, Reference string
		Enabled                  bool
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return nil, err
	}
	agent := request.Agent
	if agent != SlackAgent && agent != MailboxAgent {
		return nil, errors.New("unknown agent")
	}
	switch request.Action {
	case "describe":
		return map[string]any{
			"enabled": enabled(p.dir, agent), "backend": "local", "connector_id": agent + "-connector",
			"usage_configured": p.Fault != NoUsage,
			"boot_id":          p.bootID,
		}, nil
	case "set_enabled":
		if request.Enabled {
			err = os.RemoveAll(p.path(agent + ".disabled"))
		} else {
			err = os.WriteFile(p.path(agent+".disabled"), nil, 0o600)
		}
		return map[string]any{"enabled": enabled(p.dir, agent)}, err
	case "runs":
		runs, err := load[trace](p.path("runs"), agent+"-"+request.Reference+".json")
		return map[string]any{"runs": runs}, err
	}
	return nil, errors.New("unknown action")
}

func enabled(dir, agent string) bool { return !exists(filepath.Join(dir, agent+".disabled")) }
