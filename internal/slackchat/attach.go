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

	"navismoke/internal/record"
)

// Attach uploads a file into the thread of a post. Only the last of its three
// steps shows in Slack, and that one is not repeated after a doubtful answer.
func (c *Client) Attach(ctx context.Context, thread record.Post, name string, content []byte) error {
	const reserve, share = "files.getUploadURLExternal", "files.completeUploadExternal"
	var slot struct {
		ID  string `json:"file_id"`
		URL string `json:"upload_url"`
	}
	form := url.Values{"filename": {name}, "length": {strconv.Itoa(len(content))}}
	if err := c.persist(ctx, reserve, readRetries, func() error { return c.wire.call(ctx, reserve, form, &slot) }); err != nil {
		return err
	}
	if err := c.persist(ctx, "file upload", readRetries, func() error { return c.wire.upload(ctx, slot.URL, content) }); err != nil {
		return err
	}
	files, _ := json.Marshal([]map[string]string{{"id": slot.ID, "title": name}})
	form = url.Values{"files": {string(files)}, "channel_id": {thread.Channel}, "thread_ts": {string(thread.TS)}}
	return c.persist(ctx, share, 0, func() error { return c.wire.call(ctx, share, form, &struct{}{}) })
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
