package otlp

import (
	"compress/gzip"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	rpc "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const typeProtobuf, typeJSON, typeGRPC = "application/x-protobuf", "application/json", "application/grpc"

// ServeHTTP receives one export of spans.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTime)) // Only a real connection has one.
	media, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if strings.HasPrefix(media, typeGRPC) && req.ProtoMajor == 2 {
		r.serveGRPC(w, req)
		return
	}
	response, err := r.receive(w, req, media)
	if err != nil {
		r.refuse(w, media, problemOf(err))
		return
	}
	answer(w, media, http.StatusOK, response.MarshalProto, response.MarshalJSON)
}

func (r *Receiver) receive(w http.ResponseWriter, req *http.Request, media string) (none ptraceotlp.ExportResponse, err error) {
	if err := r.checkHeaders(req, media); err != nil {
		return none, err
	}
	if err := r.reading.acquire(); err != nil {
		return none, err
	}
	defer r.reading.release()

	stream := http.MaxBytesReader(w, req.Body, maxBody)
	if contentEncoding(req) == "gzip" {
		if stream, err = gzip.NewReader(stream); err != nil {
			return none, err
		}
	}
	limited := &rationed{body: http.MaxBytesReader(w, stream, maxBody), free: smallBody, slots: r.large}
	defer limited.Close()
	body, err := io.ReadAll(limited)
	if err != nil {
		return none, err
	}
	return r.take(body, media)
}

func (r *Receiver) checkHeaders(req *http.Request, media string) error {
	switch encoding := contentEncoding(req); {
	case !strings.HasSuffix(req.URL.Path, Path):
		return notTraces()
	case req.Method != http.MethodPost:
		return &problem{http.StatusMethodNotAllowed, "spans must be sent with POST"}
	case !r.authorized(req):
		return unauthorized()
	case media != typeProtobuf && media != typeJSON:
		return &problem{http.StatusUnsupportedMediaType, "the Content-Type must be " + typeProtobuf + " or " + typeJSON}
	case encoding != "" && encoding != "identity" && encoding != "gzip":
		return unknownCompression()
	case req.ContentLength > maxBody:
		return tooLong()
	}
	return nil
}

func notTraces() *problem {
	return &problem{http.StatusNotFound, "only traces are received, at " + Path}
}

func unauthorized() *problem {
	return &problem{http.StatusUnauthorized, "the Authorization header must be Bearer and the value of " + TokenVariable}
}

func unknownCompression() *problem {
	return &problem{http.StatusUnsupportedMediaType, "the compression must be gzip or none"}
}

func contentEncoding(req *http.Request) string {
	return strings.ToLower(req.Header.Get("Content-Encoding"))
}

func (r *Receiver) authorized(req *http.Request) bool {
	token := strings.TrimSpace(r.options.Token)
	scheme, given, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	// Digests have one length, so the time taken does not give away the token's.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// take decodes a batch and gives it to the pool.
func (r *Receiver) take(body []byte, media string) (ptraceotlp.ExportResponse, error) {
	response := ptraceotlp.NewExportResponse()
	if err := r.decoding.acquire(); err != nil {
		return response, err
	}
	defer r.decoding.release()
	batch, err := decode(body, media)
	if err != nil {
		return response, err
	}
	invalid := r.Add(batch)
	if invalid < batch.SpanCount() {
		r.noteArrival()
	}
	if invalid > 0 {
		r.Miss("spans with no trace id or span id were refused while this turn was open, and may have been its own")
		response.PartialSuccess().SetRejectedSpans(int64(invalid))
		response.PartialSuccess().SetErrorMessage("a span needs a trace id and a span id")
	}
	return response, nil
}

func (r *Receiver) refuse(w http.ResponseWriter, media string, p *problem) {
	r.noteRefusal(p)
	switch p.status {
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	status := &rpc.Status{Message: p.reason}
	answer(w, media, p.status,
		func() ([]byte, error) { return proto.Marshal(status) },
		func() ([]byte, error) { return protojson.Marshal(status) })
}

// answer writes one of two forms of a message, by the request's encoding.
func answer(w http.ResponseWriter, media string, status int, asProtobuf, asJSON func() ([]byte, error)) {
	encode := asProtobuf
	if media != typeProtobuf {
		media, encode = typeJSON, asJSON
	}
	body, _ := encode() // Our own messages always encode.
	w.Header().Set("Content-Type", media)
	w.WriteHeader(status)
	_, _ = w.Write(body) // An exporter that misses the answer sends the batch again.
}
