package slackchat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxBytesPerRead bounds one author's files in a thread, or in one read of a channel.
	maxBytesPerRead = 8 << 20
	maxCachedBytes  = 32 << 20
)

// download is a lasting result: a file's text, or why it cannot be had.
type download struct {
	text string
	err  error
}

// fileVersion tells an edited snippet from its earlier self.
type fileVersion struct {
	id, address, updated string
	size                 int
}

// downloads remembers results, so that a thread can be read again at no cost.
// It starts afresh when it is full.
type downloads struct {
	mu      sync.Mutex
	results map[fileVersion]download
	bytes   int
}

func (d *downloads) get(key fileVersion) (download, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	result, ok := d.results[key]
	return result, ok
}

func (d *downloads) put(key fileVersion, result download) {
	const entryBytes = 512
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.results == nil || d.bytes > maxCachedBytes {
		d.results, d.bytes = map[fileVersion]download{}, 0
	}
	d.results[key] = result
	d.bytes += entryBytes + len(result.text)
}

// fileText returns a file's whole text. A failed download is not remembered, so
// the next read tries again.
func (c *Client) fileText(ctx context.Context, f file) (string, error) {
	key := fileVersion{f.id, f.address, f.updated, f.size}
	result, cached := c.downloads.get(key)
	if cached {
		return result.text, result.err
	}
	err := c.persist(ctx, "file download", readRetries, func() (err error) {
		result, err = c.wire.download(ctx, f)
		return err
	})
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.token = c.wire.token
		return "", errors.New(failure.Problem())
	} else if err != nil {
		return "", err
	}
	c.downloads.put(key, result)
	return result.text, result.err
}

// download makes one attempt. An error means that another may work.
func (w *wire) download(ctx context.Context, f file) (download, error) {
	if f.address == "" {
		return download{err: errNoFileAccess}, nil
	}
	resp, err := w.fetch(ctx, f.address)
	if errors.Is(err, errForeignHost) {
		return download{err: err}, nil
	} else if err != nil {
		return download{}, err
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		return download{}, rateLimited(resp.Header)
	case status/100 == 3, status == http.StatusUnauthorized, status == http.StatusForbidden:
		// Slack redirects a token without the scope to its sign-in page.
		return download{err: errNoFileAccess}, nil
	case status != http.StatusOK:
		return download{}, fmt.Errorf("HTTP status %d", status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxFileBytes+1))
	switch {
	case err != nil:
		return download{}, err
	case isSignInPage(f, resp.Header, body):
		return download{err: errNoFileAccess}, nil
	case len(body) > maxFileBytes:
		return download{err: errFileTooLarge}, nil
	case len(body) < f.size:
		return download{}, fmt.Errorf("only %d of %d bytes arrived", len(body), f.size)
	}
	text, err := plainText(body)
	return download{text, err}, nil
}

// fetch gets an address with the token. It follows a redirect only to a host that may have the
// token too, as on Enterprise Grid. Go's own client would drop the token on the way.
func (w *wire) fetch(ctx context.Context, address string) (*http.Response, error) {
	const maxRedirects = 3
	for redirects := 0; ; redirects++ {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil || !w.trusts(req.URL) {
			return nil, errForeignHost
		}
		req.Header.Set("Authorization", "Bearer "+w.token)
		resp, err := w.http.Do(req)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		next, _ := req.URL.Parse(resp.Header.Get("Location")) // nil if it is malformed
		if resp.StatusCode/100 != 3 || next == nil || !w.trusts(next) || redirects == maxRedirects {
			return resp, nil
		}
		resp.Body.Close()
		address = next.String()
	}
}

// trusts reports whether the token may go to an address: a host of Slack's, or the API's own.
func (w *wire) trusts(address *url.URL) bool {
	slacks := address.Scheme == "https" && strings.HasSuffix(address.Host, ".slack.com")
	return slacks || strings.HasPrefix(w.apiURL, address.Scheme+"://"+address.Host+"/")
}

// isSignInPage reports whether a web page came, with status 200, in place of the file.
func isSignInPage(f file, header http.Header, body []byte) bool {
	isPage := func(contentType string) bool { return strings.HasPrefix(contentType, "text/html") }
	return len(body) != f.size && (isPage(header.Get("Content-Type")) || isPage(http.DetectContentType(body)))
}

// plainText decodes UTF-8, or UTF-16 that starts with a byte order mark.
// Control characters stay, since a log may hold them, but NUL marks a binary file.
func plainText(body []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(body))
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.HasPrefix(text, "%PDF-") {
		return "", errNotText
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}
