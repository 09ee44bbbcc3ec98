package slackchat

import (
	"context"
	"fmt"
	"iter"
	"net/url"
)

const (
	pageSize = "200"
	maxPages = 1000
)

// page is one answer of a method that lists things.
type page[T any] struct {
	Messages, Members []T

	HasMore  bool `json:"has_more"`
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// pages yields the items of each page of a list in turn, and ends with an
// error if the list cannot be read to its end.
func pages[T any](ctx context.Context, c *Client, method string, form url.Values) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for seen := map[string]bool{}; ; {
			var p page[T]
			err := c.persist(ctx, method, readRetries, func() error {
				p = page[T]{}
				return c.wire.call(ctx, method, form, &p)
			})
			if err == nil {
				err = p.check(method, seen)
			}
			if !yield(append(p.Messages, p.Members...), err) || err != nil || p.Metadata.Next == "" {
				return
			}
			seen[p.Metadata.Next] = true
			form.Set("cursor", p.Metadata.Next)
		}
	}
}

func (p page[T]) check(method string, seen map[string]bool) error {
	switch {
	case p.Messages == nil && p.Members == nil:
		return incomplete(method, "a page has no list")
	case p.HasMore && p.Metadata.Next == "":
		return incomplete(method, "there is more, but no cursor")
	case seen[p.Metadata.Next]:
		return incomplete(method, "the cursors form a loop")
	case len(seen) >= maxPages:
		return incomplete(method, fmt.Sprintf("there are more than %d pages", maxPages))
	}
	return nil
}

func incomplete(method, why string) error {
	return &Error{Method: method, cause: fmt.Errorf("incomplete read: %s", why)}
}
