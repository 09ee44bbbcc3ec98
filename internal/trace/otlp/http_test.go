package otlp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/protobuf/encoding/protowire"

	"navismoke/internal/evidence"
)

func zipped(body []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(body)
	_ = w.Close()
	return out.Bytes()
}

func encodings(batch ptrace.Traces) (asProtobuf, asJSON []byte) {
	asProtobuf, _ = new(ptrace.ProtoMarshaler).MarshalTraces(batch)
	asJSON, _ = new(ptrace.JSONMarshaler).MarshalTraces(batch)
	return asProtobuf, asJSON
}

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func TestRequests(t *testing.T) {
	asProtobuf, asJSON := encodings(turn())
	deepProtobuf, deepJSON := encodings(turnWith(tooDeep()))
	emptySpans := field(1, field(2, bytes.Repeat(field(2, nil), maxItems)))
	emptyJSON := `{"resourceSpans":[` + strings.Repeat("{},", maxItems) + `{}]}`

	for name, c := range map[string]struct {
		method, path, media, encoding, authorization string
		body                                         []byte
		want                                         int
	}{
		"protobuf":            {body: asProtobuf, want: 200},
		"JSON":                {media: "application/json; charset=utf-8", body: asJSON, want: 200},
		"gzip":                {encoding: "gzip", authorization: "bearer sesame", body: zipped(asProtobuf), want: 200},
		"a vendor's path":     {path: "/api/public/otel/v1/traces", body: asProtobuf, want: 200},
		"a wrong token":       {authorization: "Bearer sesam", body: asProtobuf, want: 401},
		"a bare token":        {authorization: "sesame", body: asProtobuf, want: 401},
		"metrics":             {path: "/v1/metrics", want: 404},
		"GET":                 {method: http.MethodGet, want: 405},
		"text":                {media: "text/plain", body: asJSON, want: 415},
		"zstd":                {encoding: "zstd", want: 415},
		"cut protobuf":        {body: asProtobuf[:len(asProtobuf)-1], want: 400},
		"cut JSON":            {media: typeJSON, body: asJSON[:len(asJSON)-1], want: 400},
		"cut gzip":            {encoding: "gzip", body: zipped(asProtobuf)[:60], want: 400},
		"two JSON values":     {media: typeJSON, body: append([]byte("{}\n"), asJSON...), want: 400},
		"a bad id":            {media: typeJSON, body: []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"zz"}]}]}]}`), want: 400},
		"deep protobuf":       {body: deepProtobuf, want: 400},
		"deep JSON":           {media: typeJSON, body: deepJSON, want: 400},
		"too long":            {body: make([]byte, maxBody+1), want: 413},
		"too long unzipped":   {encoding: "gzip", body: zipped(make([]byte, maxBody+1)), want: 413},
		"too many spans":      {body: emptySpans, want: 413},
		"too many JSON items": {media: typeJSON, body: []byte(emptyJSON), want: 413},
	} {
		t.Run(name, func(t *testing.T) {
			r := listen(t)

			// A reader of unknown length makes the body chunked.
			req, _ := http.NewRequestWithContext(t.Context(), cmp.Or(c.method, http.MethodPost), "http://"+r.address+cmp.Or(c.path, Path), io.MultiReader(bytes.NewReader(c.body)))
			req.Header.Set("Content-Type", cmp.Or(c.media, typeProtobuf))
			req.Header.Set("Content-Encoding", c.encoding)
			req.Header.Set("Authorization", cmp.Or(c.authorization, "Bearer sesame"))
			reply, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = reply.Body.Close() }()
			body, _ := io.ReadAll(reply.Body)
			media := reply.Header.Get("Content-Type")
			if reply.StatusCode != c.want || (media == typeProtobuf) != (c.media == "") || media == typeJSON && !json.Valid(body) {
				t.Fatalf("answer = %d %s %q", reply.StatusCode, media, body)
			}
			if (r.Silence() == nil) != (c.want == http.StatusOK) {
				t.Errorf("Silence = %v", r.Silence())
			}
			r.wantAfter(c.want)
		})
	}
}

func post(r *Receiver, body io.Reader) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, Path, body)
	req.Header.Set("Content-Type", typeProtobuf)
	reply := httptest.NewRecorder()
	r.ServeHTTP(reply, req)
	return reply
}

func TestASpanWithNoIDIsRefusedAndMayBeOurs(t *testing.T) {
	r, batch := begin(Options{}), turn()
	batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans().AppendEmpty()
	body, _ := encodings(batch)
	reply, answer := post(r, bytes.NewReader(body)), ptraceotlp.NewExportResponse()
	if err := answer.UnmarshalProto(reply.Body.Bytes()); err != nil || reply.Code != http.StatusOK || answer.PartialSuccess().RejectedSpans() != 1 {
		t.Errorf("answer = %d %q", reply.Code, reply.Body)
	}
	if roots, err := r.Roots(t.Context(), ourRef); err == nil || !strings.Contains(err.Error(), "were refused") {
		t.Errorf("Roots = %v, %v", roots, err)
	}
}

func TestTooManyRequestsAreToldToRetry(t *testing.T) {
	for name, c := range map[string]struct{ stalled, size int }{"small": {maxReading, 0}, "large": {maxLarge, 2 * smallBody}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := begin(Options{})
				body, _ := encodings(turnWith(strings.Repeat("x", c.size)))
				rest, stalled := io.Pipe()
				for range c.stalled {
					go post(r, io.MultiReader(bytes.NewReader(body), rest))
				}
				synctest.Wait()
				if reply := post(r, bytes.NewReader(body)); reply.Code != http.StatusServiceUnavailable || reply.Header().Get("Retry-After") == "" {
					t.Errorf("answer = %d", reply.Code)
				}
				_ = stalled.Close()
				if reply := post(r, bytes.NewReader(body)); reply.Code != http.StatusOK {
					t.Errorf("the retry got %d", reply.Code)
				}
				if _, err := r.Roots(t.Context(), ourRef); err == nil || !strings.Contains(err.Error(), "too many batches") {
					t.Errorf("the open turn has the error %v", err)
				}
			})
		})
	}
}

func TestTargetsShareSpansAndKeepTheirWords(t *testing.T) {
	r := begin(Options{})
	r.Add(turn())
	tree, err := r.For("Other", evidence.Statuses{Clean: []string{"fine"}}).Tree(t.Context(), pcommon.TraceID{1}.String())
	if err != nil || tree.Root().Status != "fine" {
		t.Errorf("Tree = %+v, %v", tree, err)
	}
}

func TestCheckListen(t *testing.T) {
	for address, local := range map[string]bool{
		"127.0.0.1:4318": true, "[::1]:4318": true, "LocalHost:4318": true,
		":4318": false, "0.0.0.0:4318": false, "[::]:4318": false, "localhost.example:4318": false,
	} {
		if err := CheckListen(address, " "); (err == nil) != local {
			t.Errorf("%s with no token: %v", address, err)
		}
		if err := CheckListen(address, "sesame"); err != nil {
			t.Errorf("%s with a token: %v", address, err)
		}
	}
	if CheckListen("4318", "sesame") == nil {
		t.Error("a bare port was accepted")
	}
}
