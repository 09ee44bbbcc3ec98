package slackchat

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

func threadWithFiles(files ...string) answer {
	return listing("", `{"ts":"1.000000","user":"U1","files":[`+strings.Join(files, ",")+`]}`)
}

func hostedFile(id int, fields string) string {
	return fmt.Sprintf(`{"id":"F%d","name":"log","url_private":"http://127.0.0.1/files/%[1]d",%s}`, id, fields)
}

func TestAFileIsReadWholeOrSaysWhyNot(t *testing.T) {
	body := func(text string) answer { return answer{status: 200, body: text} }
	for name, c := range map[string]struct {
		fields       string
		download     answer
		text, unread string
	}{
		"text":            {`"size":9`, body("a &amp; b"), "a &amp; b", ""},
		"BOM and CRLF":    {`"size":7`, body("\ufeffa\r\nb"), "a\nb", ""},
		"UTF-16":          {`"size":6`, body("\xff\xfeh\x00i\x00"), "hi", ""},
		"a web page":      {`"size":9,"mimetype":"text/html"`, body("<html>abc"), "<html>abc", ""},
		"a sign-in page":  {`"size":9,"preview":"start"`, body("<!DOCTYPE html>Sign in"), "start", "files:read"},
		"a redirect":      {`"size":9`, answer{status: 302}, "", "files:read"},
		"an outage":       {`"size":9`, answer{status: 503}, "", "503"},
		"cut short":       {`"size":9`, body("abc"), "", "3 of 9 bytes"},
		"said to be big":  {`"size":2000000`, body("a"), "", "larger than 1 MB"},
		"found to be big": {`"size":9`, body(strings.Repeat("a", maxFileBytes+1)), "", "larger than 1 MB"},
		"binary":          {`"size":3`, body("a\x00b"), "", "not plain text"},
		"a PDF":           {`"size":3,"mimetype":"application/pdf"`, body("abc"), "", "not plain text"},
		"a picture":       {`"size":3,"mimetype":"image/png"`, body("abc"), "", ""},
		"a linked file":   {`"is_external":true,"title":"391"`, body("391"), "", ""},
		"another's file":  {`"user":"U2","preview":"391"`, body("391"), "", "someone else"},
	} {
		inBubble(t, name, func(t *testing.T) {
			client, _ := scripted(threadWithFiles(hostedFile(1, c.fields)), c.download)
			thread, err := client.Thread(t.Context(), "C1", "1.000000")
			if err != nil {
				t.Fatal(err)
			}
			if m := thread[0]; m.Text != c.text || !strings.Contains(m.Files[0].Unread, c.unread) || (m.Files[0].Unread == "") != (c.unread == "") {
				t.Errorf("got %.80q, %+v", m.Text, m.Files)
			}
		})
	}
}

func TestAFileIsDownloadedAgainOnlyAfterAFailureOrAnEdit(t *testing.T) {
	first, edited := threadWithFiles(hostedFile(1, `"size":3`)), threadWithFiles(hostedFile(1, `"size":3,"updated":5`))
	client, slack := scripted(first, answer{status: 503}, first, answer{status: 200, body: "one"}, first, edited, answer{status: 200, body: "two"})
	client.Impatient = true
	for _, want := range []string{"", "one", "one", "two"} {
		if thread, err := client.Thread(t.Context(), "C1", "1.000000"); err != nil || thread[0].Text != want {
			t.Fatalf("got %+v, %v; want %q", thread, err, want)
		}
	}
	if len(slack.forms) != 7 {
		t.Errorf("%d requests", len(slack.forms))
	}
}

func TestOneReadDownloadsOnlySoMuch(t *testing.T) {
	const fit = maxBytesPerRead / maxFileBytes
	var files []string
	for id := range fit + 1 {
		files = append(files, hostedFile(id, `"size":9`))
	}
	client, _ := scripted(threadWithFiles(files...), answer{status: 200, body: strings.Repeat("a", maxFileBytes)})
	thread, err := client.Thread(t.Context(), "C1", "1.000000")
	if err != nil || slices.IndexFunc(thread[0].Files, func(f evidence.File) bool { return f.Unread != "" }) != fit {
		t.Errorf("want the last file alone unread: %v", err)
	}
}

func TestTrustedAddresses(t *testing.T) {
	w := newWire("http://127.0.0.1:8080/api/", fakeToken)
	for address, want := range map[string]bool{
		"https://files.slack.com/f": true, "https://acme.enterprise.slack.com/f": true, "https://notslack.com/f": false,
		"http://127.0.0.1:8080/f":  true,
		"http://files.slack.com/f": false, "https://files.slack.com.x.test/f": false, "https://files.slack.com@x.test/f": false,
		"http://127.0.0.1:80/f": false, "http:///f": false, "/f": false,
	} {
		if parsed, err := url.Parse(address); err != nil || w.trusts(parsed) != want {
			t.Errorf("%s: want %t (%v)", address, want, err)
		}
	}
}

func TestTheTokenGoesInTheHeaderAndToSlackAlone(t *testing.T) {
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Header.Get("Authorization") != "Bearer "+fakeToken:
			fmt.Fprint(w, notOK("not_authed").body)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case r.URL.Path == "/conversations.replies":
			fmt.Fprint(w, threadWithFiles(`{"url_private":"`+other.URL+`"}`, `{"url_private":"http://`+r.Host+`/moved"}`).body)
		default:
			fmt.Fprint(w, `{"ok":true}`)
		}
	}))
	defer slack.Close()
	client, ctx := New(slack.URL+"/", fakeToken), t.Context()
	defer client.Close()
	_, identifyErr := client.Identify(ctx)
	_, channelErr := client.Channel(ctx, "C1")
	thread, threadErr := client.Thread(ctx, "C1", "1.000000")
	if err := errors.Join(identifyErr, channelErr, threadErr, client.React(ctx, record.Post{}, "x"), client.Whisper(ctx, "C1", "U1", "hi")); err != nil {
		t.Fatal(err)
	}
	if files := thread[0].Files; strays.Load() > 0 || files[0].Unread == "" || files[1].Unread == "" {
		t.Errorf("%d requests went elsewhere, and the files are %+v", strays.Load(), files)
	}
}

func TestADownloadFollowsARedirectWithinSlack(t *testing.T) {
	client, _ := scripted(threadWithFiles(hostedFile(1, `"size":3`)), answer{status: 302}, answer{status: 200, body: "391"})
	if thread, err := client.Thread(t.Context(), "C1", "1.000000"); err != nil || thread[0].Text != "391" {
		t.Errorf("got %+v, %v", thread, err)
	}
}
