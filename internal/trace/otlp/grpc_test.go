package otlp

import (
	"bytes"
	"context"
	"net/http"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func (r served) dial() *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///"+r.address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r served) bearing(token string) context.Context {
	return metadata.AppendToOutgoingContext(r.t.Context(), "authorization", "Bearer "+token)
}

func TestGRPC(t *testing.T) {
	long := turnWith(strings.Repeat("x", maxBody))
	for name, c := range map[string]struct {
		batch              ptrace.Traces
		token, compression string
		want               codes.Code
		like               int
	}{
		"plain":             {turn(), "sesame", "", codes.OK, http.StatusOK},
		"gzip":              {turn(), "sesame", "gzip", codes.OK, http.StatusOK},
		"a wrong token":     {turn(), "sesam", "", codes.Unauthenticated, http.StatusUnauthorized},
		"too deep":          {turnWith(tooDeep()), "sesame", "", codes.InvalidArgument, http.StatusBadRequest},
		"too long":          {long, "sesame", "", codes.ResourceExhausted, http.StatusRequestEntityTooLarge},
		"too long unzipped": {long, "sesame", "gzip", codes.ResourceExhausted, http.StatusRequestEntityTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			r := listen(t)
			request := ptraceotlp.NewExportRequestFromTraces(c.batch)
			_, err := ptraceotlp.NewGRPCClient(r.dial()).Export(r.bearing(c.token), request, grpc.UseCompressor(c.compression))
			if status.Code(err) != c.want {
				t.Fatalf("Export: %v", err)
			}
			// The library answers a message that is too long before it tells us of it.
			for deadline := time.Now().Add(10 * time.Second); err != nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
				if strings.Contains(r.Silence().Error(), "refused") {
					break
				}
			}
			r.wantAfter(c.like)
		})
	}
}

func TestLargeBatchesShareOneConnection(t *testing.T) {
	r := listen(t)
	conn := r.dial()
	body, _ := encodings(turnWith(strings.Repeat("x", 4*smallBody)))
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { r.exportGRPC(conn, body) })
	}
	all.Wait()
	r.wantAfter(http.StatusOK)
}

func (r served) exportGRPC(conn *grpc.ClientConn, body []byte) {
	if err := conn.Invoke(r.bearing("sesame"), exportMethod, body, new([]byte), grpc.ForceCodecV2(asBytes{})); err != nil {
		r.t.Error(err)
	}
}

func (r served) exportHTTP(body []byte) {
	req, _ := http.NewRequest(http.MethodPost, "http://"+r.address+Path, bytes.NewReader(body))
	req.Header = http.Header{"Content-Type": {typeProtobuf}, "Authorization": {"Bearer sesame"}}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		r.t.Error(err)
		return
	}
	if _ = reply.Body.Close(); reply.StatusCode != http.StatusOK {
		r.t.Error(reply.Status)
	}
}

// BenchmarkLargeBatches sends 32 batches of 18 MiB at once, and reports by how much the heap grew at its peak, garbage included.
func BenchmarkLargeBatches(b *testing.B) {
	body, _ := encodings(turnWith(strings.Repeat("Lorem ipsum. ", 18<<20/13)))
	heap := func() float64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / (1 << 20)
	}
	for name, export := range map[string]func(served){
		"HTTP": func(r served) { r.exportHTTP(body) },
		"gRPC": func(r served) { r.exportGRPC(r.dial(), body) },
	} {
		b.Run(name, func(b *testing.B) {
			r := listen(b)
			runtime.GC()
			before, peak := heap(), 0.0
			for b.Loop() {
				var all sync.WaitGroup
				for range 32 {
					all.Go(func() { export(r) })
				}
				done := make(chan struct{})
				go func() { all.Wait(); close(done) }()
				for running := true; running; peak = max(peak, heap()-before) {
					select {
					case <-done:
						running = false
					case <-time.After(time.Millisecond):
					}
				}
			}
			if b.ReportMetric(peak, "peak-MiB"); peak > 192 {
				b.Errorf("the heap grew by %.0f MiB", peak)
			}
		})
	}
}
