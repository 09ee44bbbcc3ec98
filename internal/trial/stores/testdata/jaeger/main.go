// Command jaeger serves Jaeger's own memory storage, query service and HTTP API v3 on the address in its argument, and
// takes OTLP at /v1/traces. The whole of Jaeger is four times as many packages to compile.
//
// The module's path lies below Jaeger's because those parts are internal to it.
package main

import (
	"io"
	"log"
	"net/http"
	"os"

	"github.com/gorilla/mux"
	"github.com/jaegertracing/jaeger/cmd/query/app/apiv3"
	"github.com/jaegertracing/jaeger/cmd/query/app/querysvc/v2/querysvc"
	config "github.com/jaegertracing/jaeger/internal/storage/v1/memory"
	"github.com/jaegertracing/jaeger/internal/storage/v2/memory"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

func main() {
	storage, err := memory.NewStore(config.Configuration{MaxTraces: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	router := mux.NewRouter()
	gateway := apiv3.HTTPGateway{QueryService: querysvc.NewQueryService(storage, storage, querysvc.QueryServiceOptions{}), Logger: zap.NewNop()}
	gateway.RegisterRoutes(router)
	router.HandleFunc("/v1/traces", func(w http.ResponseWriter, r *http.Request) {
		if err := write(r, storage); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	log.Fatal(http.ListenAndServe(os.Args[1], router))
}

func write(r *http.Request, storage *memory.Store) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var decoder ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if r.Header.Get("Content-Type") == "application/json" {
		decoder = &ptrace.JSONUnmarshaler{}
	}
	batch, err := decoder.UnmarshalTraces(body)
	if err != nil {
		return err
	}
	return storage.WriteTraces(r.Context(), batch)
}
