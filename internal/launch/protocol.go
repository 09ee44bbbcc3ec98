package launch

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	"navismoke/internal/command"
	"navismoke/internal/text/secret"
)

// driverRequest is what a driver reads on its standard input.
type driverRequest struct {
	Action      string `json:"action"`
	Destination string `json:"destination"`
	AgentUser   string `json:"agent_user"`
	Body        string `json:"body,omitempty"`
	Reference   string `json:"reference,omitempty"`
}

// receipt is a driver's answer to send.
type receipt struct {
	ID string `json:"id"`
}

// history is a driver's answer to history. Messages must be a list, if only an empty one.
type history struct {
	Messages []message `json:"messages"`
}

// message is one of the agent's messages. A missing body is not an empty one.
type message struct {
	ID   string  `json:"id"`
	Body *string `json:"body"`
}

var idShape = regexp.MustCompile(`^[\w.:/@+=<>#-]{1,128}$`)

// storable reports whether an id may go into the report: it must not be a way for text to get there.
func storable(id string, masker *secret.Masker) bool {
	return idShape.MatchString(id) && masker.Mask(id) == id
}

type driver struct {
	program   command.Command
	masker    *secret.Masker
	agentUser string
}

func (d driver) send(ctx context.Context, destination, body string) (string, error) {
	answer, err := call[driverRequest, receipt](ctx, "driver", d.program,
		driverRequest{Action: "send", Destination: destination, AgentUser: d.agentUser, Body: body})
	if err == nil && !storable(answer.ID, d.masker) {
		err = reason("driver" + badAnswer)
	}
	return answer.ID, err
}

func (d driver) history(ctx context.Context, destination, reference string) ([]message, error) {
	answer, err := call[driverRequest, history](ctx, "driver", d.program,
		driverRequest{Action: "history", Destination: destination, AgentUser: d.agentUser, Reference: reference})
	bodies := map[string]string{}
	malformed := func(m message) bool {
		if m.Body == nil || !storable(m.ID, d.masker) {
			return true
		}
		// Two messages under one id would count as one.
		earlier, repeated := bodies[m.ID]
		bodies[m.ID] = *m.Body
		return repeated && earlier != *m.Body
	}
	if err == nil && (answer.Messages == nil || slices.ContainsFunc(answer.Messages, malformed)) {
		err = reason("driver" + badAnswer)
	}
	return answer.Messages, err
}

type operatorRequest struct {
	Action    string `json:"action"`
	Agent     string `json:"agent"`
	Enabled   *bool  `json:"enabled,omitempty"`
	Reference string `json:"reference,omitempty"`
}

// operatorAnswer holds the fields of all three answers.
type operatorAnswer struct {
	Enabled         *bool  `json:"enabled"`
	Backend         string `json:"backend"`
	ConnectorID     string `json:"connector_id"`
	UsageConfigured bool   `json:"usage_configured"`
	// BootID is optional. It must change when, and only when, the deployment restarts.
	BootID bootID     `json:"boot_id"`
	Runs   []agentRun `json:"runs"`
}

// bootID is a string or a number, such as a process's start time.
type bootID string

func (id *bootID) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*id = bootID(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// The statuses of an agent's run, and of its tools.
const (
	running   = "running"
	succeeded = "succeeded"
	failed    = "failed"
)

type agentRun struct {
	ID      string     `json:"id"`
	Status  string     `json:"status"`
	ReadyAt string     `json:"ready_at"`
	Tools   []toolCall `json:"tools"`
}

type toolCall struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

type operator struct {
	program command.Command
	masker  *secret.Masker
}

func (o operator) ask(ctx context.Context, request operatorRequest, sound func(operatorAnswer) bool) (operatorAnswer, error) {
	answer, err := call[operatorRequest, operatorAnswer](ctx, "operator", o.program, request)
	if err == nil && !sound(answer) {
		err = reason("operator" + badAnswer)
	}
	return answer, err
}

func (o operator) describe(ctx context.Context, agent string) (operatorAnswer, error) {
	return o.ask(ctx, operatorRequest{Action: "describe", Agent: agent}, func(a operatorAnswer) bool { return a.Enabled != nil })
}

// setEnabled also reads the state back, since an operator could merely echo the request.
func (o operator) setEnabled(ctx context.Context, agent string, enabled bool) error {
	took := func(a operatorAnswer) bool { return a.Enabled != nil && *a.Enabled == enabled }
	if _, err := o.ask(ctx, operatorRequest{Action: "set_enabled", Agent: agent, Enabled: &enabled}, took); err != nil {
		return err
	}
	_, err := o.ask(ctx, operatorRequest{Action: "describe", Agent: agent}, took)
	return err
}

func (o operator) runs(ctx context.Context, agent, reference string) ([]agentRun, error) {
	known := func(status string) bool { return status == running || status == succeeded || status == failed }
	unknownStatus := func(t toolCall) bool { return !known(t.Status) }
	malformed := func(r agentRun) bool {
		return !storable(r.ID, o.masker) || !known(r.Status) || slices.ContainsFunc(r.Tools, unknownStatus)
	}
	answer, err := o.ask(ctx, operatorRequest{Action: "runs", Agent: agent, Reference: reference}, func(a operatorAnswer) bool {
		return a.Runs != nil && !slices.ContainsFunc(a.Runs, malformed)
	})
	return answer.Runs, err
}
