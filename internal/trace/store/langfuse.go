package store

import (
	"context"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// langfuseCut is the length in characters at which Langfuse cuts a value of the metadata, unless its key is asked for.
	langfuseCut = 200
	// maxLongKeys keeps a request's URL within what servers take.
	maxLongKeys = 60
)

// Langfuse reads the observations of the keys' project, in one environment or, if that is empty, in all.
//
// Its smallest plan allows 30 requests a minute, and it shows a span up to 30 s after the exporter has sent it.
func Langfuse(address, environment, publicKey, secretKey string) *Client {
	return &Client{
		name: "Langfuse", address: address, project: environment, keys: "LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY",
		authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(publicKey+":"+secretKey)),
		interval:      4 * time.Second, delay: 36 * time.Second, find: new(langfuse).find,
	}
}

// langfuse learns which keys of the metadata to ask for in full.
type langfuse struct {
	mu       sync.Mutex // guards longKeys
	longKeys []string
}

type langfusePage struct {
	Data []observation
	Meta struct{ Cursor string }
}

func (l *langfuse) find(ctx context.Context, r *reading, q query) error {
	params := url.Values{"fromStartTime": {stamp(q.from)}, "toStartTime": {stamp(q.to)}, "fields": {"core,basic,io,metadata,usage"}}
	switch {
	case q.trace != "": // Another service may add to the trace from another environment.
		params.Set("traceId", q.trace)
	case r.project != "":
		params.Set("environment", r.project)
	}
	return pages(params, func() (string, error) {
		page, err := l.readPage(ctx, r, params)
		if err != nil {
			return "", err
		}
		batch, spans := newBatch()
		for _, row := range page.Data {
			row.copyTo(spans.AppendEmpty())
		}
		return page.Meta.Cursor, r.deliver(batch)
	})
}

// readPage asks again if a value of the metadata was cut. One that cannot be had whole is left out.
func (l *langfuse) readPage(ctx context.Context, r *reading, params url.Values) (langfusePage, error) {
	for asked := l.learn(nil); ; {
		var page langfusePage
		params.Set("expandMetadata", strings.Join(append([]string{"attributes"}, asked...), ","))
		if err := r.get(ctx, "/api/public/v2/observations", params, &page); err != nil {
			return page, err
		}
		if page.Data == nil {
			return page, errNotAPI
		}
		var cut []string
		for _, row := range page.Data {
			cut = append(cut, row.dropCutMetadata(asked)...)
		}
		known := l.learn(cut)
		if len(cut) == 0 || len(known) == len(asked) {
			return page, nil
		}
		asked = known
	}
}

// learn adds to the long keys, and returns them all.
func (l *langfuse) learn(keys []string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		// A key with a number in it, such as llm.tools.3.tool.json_schema, is one of a list that could take every place.
		if len(l.longKeys) < maxLongKeys && !slices.Contains(l.longKeys, key) && !strings.ContainsAny(key, ",123456789") {
			l.longKeys = append(l.longKeys, key)
		}
	}
	return slices.Clone(l.longKeys)
}
