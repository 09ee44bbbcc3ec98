package slackchat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

const shareFiles = "files.completeUploadExternal"

// sharedFile is an entry of shareFiles' list.
type sharedFile struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
}

// Attach uploads a file into the thread of a post. Only the last of its three
// steps shows in Slack, and that one is not repeated after a doubtful answer.
func (c *Client) Attach(ctx context.Context, thread record.Post, name string, content []byte) error {
	id, err := c.upload(ctx, name, content)
	if err != nil {
		return err
	}
	form := shareForm(thread.Channel, thread.TS, sharedFile{id, name})
	return c.persist(ctx, shareFiles, 0, func() error { return c.wire.call(ctx, shareFiles, form, &struct{}{}) })
}

// Upload returns the id of a new file, which no one sees until it is shared.
func (c Conversation) Upload(ctx context.Context, name string, content []byte) (string, error) {
	return c.Writer.upload(ctx, name, content)
}

// Share makes one attempt to post text with uploaded files. Slack posts the message
// a moment later, so there is no ts. The errors are those of [Client.Post].
func (c Conversation) Share(ctx context.Context, thread evidence.TS, text string, ids []string) error {
	var files []sharedFile
	for _, id := range ids {
		files = append(files, sharedFile{ID: id})
	}
	form := shareForm(c.ID, thread, files...)
	form.Set("initial_comment", text)
	if failure := c.Writer.attempt(shareFiles, func() error { return c.Writer.wire.call(ctx, shareFiles, form, &struct{}{}) }); failure != nil {
		return failure.ofPost()
	}
	return nil
}

func shareForm(channel string, thread evidence.TS, files ...sharedFile) url.Values {
	list, _ := json.Marshal(files) // strings alone cannot fail
	form := url.Values{"files": {string(list)}, "channel_id": {channel}}
	if thread != "" {
		form.Set("thread_ts", string(thread))
	}
	return form
}

func (c *Client) upload(ctx context.Context, name string, content []byte) (string, error) {
	const reserve = "files.getUploadURLExternal"
	var slot struct {
		ID  string `json:"file_id"`
		URL string `json:"upload_url"`
	}
	form := url.Values{"filename": {name}, "length": {strconv.Itoa(len(content))}}
	if err := c.persist(ctx, reserve, readRetries, func() error { return c.wire.call(ctx, reserve, form, &slot) }); err != nil {
		return "", err
	}
	return slot.ID, c.persist(ctx, "file upload", readRetries, func() error { return c.wire.upload(ctx, slot.URL, content) })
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
