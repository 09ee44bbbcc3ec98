// Command testbot-telegram is the Telegram driver for launch checks. It acts
// as a signed-in person, reads one JSON request from standard input and writes
// one JSON answer to standard output.
//
// Any failed or incomplete read exits 1 with no answer. Standard error gets
// one fixed reason, never a credential, a message or Telegram's own words.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gotd/td/tg"
)

// deadline covers one whole request, the wait for standard input included.
const deadline = 30 * time.Second

func main() {
	os.Exit(run(context.Background(), os.Getenv, os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, getenv func(string) string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if err := drive(ctx, getenv, stdin, stdout); err != nil {
		fmt.Fprintln(stderr, "testbot-telegram:", explain(ctx, err))
		return 1
	}
	return 0
}

func drive(ctx context.Context, getenv func(string) string, stdin io.Reader, stdout io.Writer) error {
	req, err := readRequest(ctx, stdin)
	if err != nil {
		return err
	}
	acct, err := loadAccount(getenv)
	if err != nil {
		return err
	}
	var answer any
	err = acct.connect(ctx, func(ctx context.Context, api *tg.Client) (err error) {
		answer, err = perform(ctx, api, req)
		return err
	})
	if err != nil {
		return err
	}
	if json.NewEncoder(stdout).Encode(answer) != nil {
		return errOutput
	}
	return nil
}

func perform(ctx context.Context, api *tg.Client, req request) (any, error) {
	c, err := findChat(ctx, api, req.destination, req.agent)
	if err != nil {
		return nil, err
	}
	if req.action == "send" {
		id, err := c.send(ctx, req.body)
		return map[string]string{"id": id}, err
	}
	replies, err := c.history(ctx, req.reference)
	return map[string][]reply{"messages": replies}, err
}
