package launchagent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// The mailbox is a connector made of files. Like a real provider, it stays up
// while the agent is down. A letter waits in inbox/, and its replies go to mail/.

type letter struct{ ID, Room, Body string }

type reply struct {
	ID   string `json:"id"`
	Body string `json:"body"`
}

// drive is the mailbox's driver, and the worked example of one.
func drive(dir string, in io.Reader, out io.Writer) error {
	var request struct{ Action, Destination, Body, Reference string }
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return err
	}
	switch request.Action {
	case "send":
		id := rand.Text()
		if err := os.Mkdir(filepath.Join(dir, "mail", id), 0o700); err != nil {
			return err
		}
		if err := store(filepath.Join(dir, "inbox", id+".json"), letter{id, request.Destination, request.Body}); err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(map[string]string{"id": id})
	case "history":
		// An unknown reference is a failed read, not an empty history.
		replies, err := load[reply](filepath.Join(dir, "mail", filepath.Base(request.Reference)), "*.json")
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(map[string][]reply{"messages": replies})
	}
	return errors.New("the action must be send or history")
}

// collectMail takes the waiting letters.
func (p *platform) collectMail(ctx context.Context) error {
	letters, err := load[letter](p.path("inbox"), "*.json")
	for _, l := range letters {
		err = errors.Join(err,
			p.accept(ctx, run{Agent: MailboxAgent, Room: l.Room, Private: l.Room == "direct", Reference: l.ID, Request: l.Body}),
			os.Remove(p.path("inbox", l.ID+".json")))
	}
	return err
}

func (p *platform) mailReply(r *run, text string) error {
	id := rand.Text()
	return store(p.path("mail", r.Reference, id+".json"), reply{id, text})
}
