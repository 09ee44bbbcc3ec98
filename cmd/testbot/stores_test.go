package main

import (
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"navismoke/internal/trial/rig"
	"navismoke/internal/trial/stores"
)

// addTurn files a turn's spans. Each gets an id of its own, which Phoenix needs.
func addTurn(store stores.Store, request, result string, tools ...string) {
	turn := stores.At(time.Now(), rig.Turn(request, result, tools...))
	var root pcommon.SpanID
	for i, span := range rig.SpansOf(turn).All() {
		var id pcommon.SpanID
		_, _ = rand.Read(id[:])
		span.SetSpanID(id)
		if span.SetParentSpanID(root); i == 0 {
			root = id
		}
	}
	store.Add(turn)
}

// storeClinic has one scenario, and an agent whose spans go to a store.
func storeClinic(t *testing.T, store stores.Store, run string, work func(rig.Heard)) *clinic {
	e := rig.NewExporter(t, rig.Quick+run, func(e *rig.Exporter, m rig.Heard) {
		work(m)
		e.Answer(m, "It is at the depot.")
	})
	e.Write("scenarios.yaml", parcel)
	e.Edit("config.yaml", "source: otlp", "source: "+store.Kind+"\n  url: "+store.URL+"\n  project: "+stores.Project)
	e.Vars["NAVI_SMOKE_TRACE_TOKEN"], e.Vars["PHOENIX_API_KEY"] = stores.Token, stores.Token
	e.Vars["LANGFUSE_PUBLIC_KEY"], e.Vars["LANGFUSE_SECRET_KEY"] = stores.PublicKey, stores.SecretKey
	return &clinic{T: t, Sandbox: e.Sandbox, dir: e.Dir, env: e.Vars}
}

// testEveryCommand runs what reads traces against a store that other people use too.
func testEveryCommand(t *testing.T, store stores.Store) *clinic {
	const private = "my salary"
	var deletes atomic.Bool
	c := storeClinic(t, store, "", func(m rig.Heard) {
		addTurn(store, "What is "+private, private, "get_payslip")
		if deletes.Load() {
			addTurn(store, m.Text, "gone", "track", "delete")
		} else {
			addTurn(store, m.Text, "at the depot", "track")
		}
	})
	c.expect("doctor", "is readable", "has none from the last day")
	kept := c.expect("run", "1/1 passed") + c.expect("explain parcel", "track")
	kept += c.expect("draft "+regexp.MustCompile(`http://\S+/archives/\S+`).FindString(kept), "Where is parcel 7", "track")
	kept += c.expect("audit", "get_payslip", "reach 0 of the 1")

	files, _ := filepath.Glob(filepath.Join(c.dir, ".navi-smoke", "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file) // a folder has none
		kept += string(content)
	}
	if strings.Contains(kept, private) {
		t.Error("another person's words were kept")
	}

	deletes.Store(true)
	c.edit("scenarios.yaml", "parcel 7", "parcel 8")
	c.expect("run", "FAIL — parcel", "delete", "exit status 1")
	deletes.Store(false)
	return c
}

func TestEveryCommandReadsAStore(t *testing.T) {
	for _, kind := range []string{"jaeger", "phoenix", "langfuse"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			testEveryCommand(t, new(stores.Mock).Start(t, kind))
		})
	}
}

// A store that is down at the end may hold a late call of any turn.
func TestNoTurnPassesIfTheStoreIsDownAtTheLastLook(t *testing.T) {
	t.Parallel()
	mock := new(stores.Mock)
	store := mock.Start(t, "jaeger")
	c := storeClinic(t, store, ", grace: 2s", func(m rig.Heard) {
		if addTurn(store, m.Text, "at the depot", "track"); strings.Contains(m.Text, "parcel 8") {
			mock.Break(down)
		}
	})
	c.write("scenarios.yaml", parcel+"- {id: next, title: Next, in_thread_of: parcel, message: And parcel 8, reply_contains: [depot], tools: [track]}\n")
	c.expect("run", "ERROR — parcel", "ERROR — next", "read Jaeger (shop): status 503", "exit status 2")
}

func down(w http.ResponseWriter, _ *http.Request) bool {
	http.Error(w, "down", http.StatusServiceUnavailable)
	return true
}

func TestAStoresOutageIsNoVerdictOnTheAgent(t *testing.T) {
	t.Parallel()
	mock := new(stores.Mock)
	store := mock.Start(t, "langfuse")
	var sends atomic.Int32
	c := storeClinic(t, store, ", grace: 300ms", func(m rig.Heard) {
		sends.Add(1)
		addTurn(store, m.Text, "at the depot", "track")
		mock.Break(down)
	})
	c.expect("run", "ERROR — parcel", "read Langfuse (shop): status 503", "exit status 2")
	c.expect("run", "trace store: read Langfuse (shop): status 503")
	delete(c.env, "LANGFUSE_SECRET_KEY")
	if c.expect("run", "LANGFUSE_SECRET_KEY: not set"); sends.Load() != 1 {
		t.Errorf("%d messages were sent, though the store was known to be unreadable", sends.Load())
	}
}
