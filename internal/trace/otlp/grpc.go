package otlp

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // The collector compresses by default.
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
)

const exportMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

// asBytes leaves a message undecoded, so that it is measured first, as one that came over HTTP is.
type asBytes struct{}

func (asBytes) Name() string { return "proto" }

func (asBytes) Marshal(message any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(message.([]byte))}, nil
}

func (asBytes) Unmarshal(data mem.BufferSlice, message any) error {
	*message.(*[]byte) = data.Materialize()
	return nil
}

func (r *Receiver) newGRPCServer() *grpc.Server {
	return grpc.NewServer(grpc.ForceServerCodecV2(asBytes{}), grpc.MaxRecvMsgSize(maxBody), grpc.UnknownServiceHandler(r.export))
}

func (r *Receiver) serveGRPC(w http.ResponseWriter, req *http.Request) {
	err := r.checkGRPCHeaders(req)
	if err == nil {
		err = r.reading.acquire()
	}
	if err != nil {
		p := problemOf(err)
		r.noteRefusal(p)
		w.Header().Set("Content-Type", typeGRPC)
		w.Header().Set("Grpc-Status", strconv.Itoa(int(p.code())))
		w.Header().Set("Grpc-Message", p.reason)
		return
	}
	defer r.reading.release()

	const frameHeader = 5
	limited := &rationed{body: http.MaxBytesReader(w, req.Body, maxBody+frameHeader), free: smallBody, slots: r.large}
	if req.Header.Get("Grpc-Encoding") == "gzip" {
		limited.free = 0 // It is unpacked where we cannot count it.
	}
	defer limited.Close()
	req.Body = struct {
		io.Reader
		io.Closer
	}{limited, req.Body}
	r.grpc.ServeHTTP(w, req)
}

func (r *Receiver) checkGRPCHeaders(req *http.Request) error {
	switch encoding := req.Header.Get("Grpc-Encoding"); {
	case req.URL.Path != exportMethod:
		return notTraces()
	case !r.authorized(req):
		return unauthorized()
	case encoding != "" && encoding != "identity" && encoding != "gzip":
		return unknownCompression()
	}
	return nil
}

func (r *Receiver) export(_ any, stream grpc.ServerStream) error {
	answer, err := r.receiveGRPC(stream)
	if err != nil {
		p := problemOf(err)
		r.noteRefusal(p)
		return status.Error(p.code(), p.reason)
	}
	return stream.SendMsg(answer)
}

func (r *Receiver) receiveGRPC(stream grpc.ServerStream) ([]byte, error) {
	var body []byte
	switch err := stream.RecvMsg(&body); status.Code(err) {
	case codes.OK:
	case codes.ResourceExhausted:
		return nil, tooLong()
	case codes.Unavailable, codes.DeadlineExceeded:
		return nil, busy()
	default:
		return nil, errors.Join(errMalformed, err)
	}
	response, err := r.take(body, typeProtobuf)
	if err != nil {
		return nil, err
	}
	return response.MarshalProto()
}

// code is the problem's status in gRPC.
func (p *problem) code() codes.Code {
	switch p.status {
	case http.StatusNotFound, http.StatusUnsupportedMediaType:
		return codes.Unimplemented
	case http.StatusUnauthorized:
		return codes.Unauthenticated
	case http.StatusRequestEntityTooLarge:
		return codes.ResourceExhausted
	case http.StatusServiceUnavailable:
		return codes.Unavailable
	}
	return codes.InvalidArgument
}
