package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/gotd/td/constant"
)

const maxRequestBytes = 64 << 10

var usernamePattern = regexp.MustCompile(`^@[a-z][a-z0-9_]{0,31}$`)

type request struct {
	action             string
	destination, agent address
	body               string // send only
	reference          int    // history only
}

// An address holds either a lower-case username or an id in Bot API style.
type address struct {
	username string
	id       constant.TDLibPeerID
}

// readRequest gives up when ctx ends. A read of standard input cannot be
// interrupted, so that read is left to end with the process.
func readRequest(ctx context.Context, stdin io.Reader) (request, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, maxRequestBytes+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return request{}, ctx.Err()
	case err := <-done:
		if err != nil {
			return request{}, errRequest
		}
		return parseRequest(data)
	}
}

func parseRequest(data []byte) (request, error) {
	if len(data) > maxRequestBytes {
		return request{}, errTooLarge
	}
	var wire struct {
		Action      string `json:"action"`
		Destination string `json:"destination"`
		AgentUser   string `json:"agent_user"`
		Body        string `json:"body"`
		Reference   string `json:"reference"`
	}
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &wire) != nil {
		return request{}, errRequest
	}
	destination, destinationOK := parseAddress(wire.Destination)
	agent, agentOK := parseAddress(wire.AgentUser)
	reference, referenceErr := strconv.ParseInt(wire.Reference, 10, 32)
	switch {
	case wire.Action != "send" && wire.Action != "history":
		return request{}, errAction
	case !destinationOK:
		return request{}, errDestination
	case !agentOK || agent.id < 0:
		return request{}, errAgent
	case wire.Action == "send" && strings.TrimSpace(wire.Body) == "":
		return request{}, errBody
	case wire.Action == "history" && (referenceErr != nil || reference <= 0):
		return request{}, errReference
	}
	return request{wire.Action, destination, agent, wire.Body, int(reference)}, nil
}

func parseAddress(s string) (address, bool) {
	s = strings.ToLower(strings.TrimSpace(s))
	if usernamePattern.MatchString(s) {
		return address{username: s[1:]}, true
	}
	n, err := strconv.ParseInt(s, 10, 64)
	id := constant.TDLibPeerID(n)
	return address{id: id}, err == nil && (id.IsUser() || id.IsChat() || id.IsChannel())
}
