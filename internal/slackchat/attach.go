package slackchat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/slack-go/slack"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

const shareFiles = "files.completeUploadExternal"

// Attach uploads a file into the thread of a post. Only the last of its three
// steps shows in Slack, and that one is not repeated after a doubtful answer.
func (c *Client) Attach(ctx context.Context, thread record.Post, name string, content []byte) error {
	id, err := c.upload(ctx, name, content)
	if err != nil {
		return err
	}
	return c.persist(ctx, shareFiles, 0, c.sharing(ctx, thread.Channel, thread.TS, "", slack.FileSummary{ID: id, Title: name}))
}

// Upload returns the id of a new file, which no one sees until it is shared.
func (c Conversation) Upload(ctx context.Context, name string, content []byte) (string, error) {
	return c.Writer.upload(ctx, name, content)
}

// Share makes one attempt to post text with uploaded files. Slack posts the message
// a moment later, so there is no ts. The errors are those of [Client.Post].
func (c Conversation) Share(ctx context.Context, thread evidence.TS, text string, ids []string) error {
	var files []slack.FileSummary
	for _, id := range ids {
		files = append(files, slack.FileSummary{ID: id})
	}
	if failure := c.Writer.attempt(shareFiles, c.Writer.sharing(ctx, c.ID, thread, text, files...)); failure != nil {
		return failure.ofPost()
	}
	return nil
}

func (c *Client) sharing(ctx context.Context, channel string, thread evidence.TS, text string, files ...slack.FileSummary) func() error {
	return func() error {
		_, err := c.api.CompleteUploadExternalContext(ctx, slack.CompleteUploadExternalParameters{
			Files: files, Channel: channel, ThreadTimestamp: string(thread), InitialComment: text,
		})
		return err
	}
}

func (c *Client) upload(ctx context.Context, name string, content []byte) (string, error) {
	var slot *slack.GetUploadURLExternalResponse
	err := c.persist(ctx, "files.getUploadURLExternal", readRetries, func() (err error) {
		slot, err = c.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(content)})
		return err
	})
	if err != nil {
		return "", err
	}
	return slot.FileID, c.persist(ctx, "file upload", readRetries, func() error { return c.wire.upload(ctx, slot.UploadURL, content) })
}

// upload sends a file's bytes. The address is its own credential, so it gets no
// token and appears in no error. Its answer is not JSON.
func (w *wire) upload(ctx context.Context, address string, content []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(content))
	if err != nil {
		return errors.New("the upload address is malformed")
	}
	req.Header.Set("Content-Type", "application/octet-stream")
	resp, err := w.http.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP status %d", resp.StatusCode)
	}
	return nil
}
