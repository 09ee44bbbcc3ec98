package slacksim

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	maxAck     = 20480            // an acknowledgement of this many bytes is ignored
	hangUpIn   = 10 * time.Second // from a disconnect frame to the close
)

type socket struct {
	conn   *websocket.Conn
	queue  [][]byte      // guarded by Server.mu; unbounded, so a slow reader never blocks the workspace
	wake   chan struct{} // tells the writer about the queue
	silent atomic.Bool
}

// A delivery is an envelope awaiting its acknowledgement. One of its two functions runs, under the lock.
type delivery struct {
	onAck     func(payload json.RawMessage)
	onTimeout func()
	timer     *time.Timer
	settled   bool
}

// Connections counts the sockets among which an app's payloads are shared.
func (s *Server) Connections(appID string) int {
	defer s.read()()
	return len(s.app(appID).sockets)
}

func (s *Server) openConnection(r *request) (object, error) {
	ticket := s.newID("ticket-")
	s.tickets[ticket] = r.token.app
	return object{"url": "ws://" + s.host + "/socket/" + ticket}, nil
}

func (s *Server) redeem(ticket string) *app {
	defer s.write()()
	defer delete(s.tickets, ticket)
	return s.tickets[ticket]
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	a := s.redeem(r.PathValue("ticket"))
	if a == nil {
		http.Error(w, "this URL is used or unknown", http.StatusUnauthorized)
		return
	}
	// Clients send Slack's own origin, and the ticket is what admits them.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	k := &socket{conn: conn, wake: make(chan struct{}, 1)}
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if k.silent.Load() {
			return nil
		}
		return pong(data)
	})
	s.greet(a, k)

	ctx, stop := context.WithCancel(r.Context())
	var workers sync.WaitGroup
	workers.Go(func() { defer stop(); s.readAcks(a, k) })
	workers.Go(func() { defer stop(); s.writeFrames(ctx, k) })
	<-ctx.Done()
	_ = conn.Close()
	workers.Wait()
	defer s.write()()
	a.drop(k)
}

func (s *Server) greet(a *app, k *socket) {
	defer s.write()()
	switch {
	case a.refusal != "":
		s.disconnect(a, k, a.refusal)
	case len(a.sockets) == maxSockets:
		s.disconnect(a, k, "too_many_websockets")
	default:
		a.sockets = append(a.sockets, k)
		k.push(object{
			"type": "hello", "num_connections": len(a.sockets), "connection_info": object{"app_id": a.id},
			"debug_info": object{"host": "sandbox", "approximate_connection_time": 18060},
		})
	}
}

// disconnect sends the frame and leaves the client time to close first. A warned socket still takes payloads.
func (s *Server) disconnect(a *app, k *socket, reason string) {
	k.push(object{"type": "disconnect", "reason": reason, "debug_info": object{"host": "sandbox"}})
	if reason != "warning" {
		a.drop(k)
	}
	s.after(hangUpIn, func() { _ = k.conn.Close() })
}

func (a *app) drop(k *socket) {
	a.sockets = slices.DeleteFunc(a.sockets, func(other *socket) bool { return other == k })
}

func (k *socket) push(frame object) {
	if k.silent.Load() {
		return
	}
	k.queue = append(k.queue, encode(frame))
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (s *Server) writeFrames(ctx context.Context, k *socket) {
	pings := time.NewTicker(s.opts.PingInterval)
	defer pings.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pings.C:
			if !k.silent.Load() && k.conn.WriteMessage(websocket.PingMessage, []byte("sandbox")) != nil {
				return
			}
		case <-k.wake:
			s.mu.Lock()
			frames := k.queue
			k.queue = nil
			s.mu.Unlock()
			for _, frame := range frames {
				if k.conn.WriteMessage(websocket.TextMessage, frame) != nil {
					return
				}
			}
		}
	}
}

func (s *Server) readAcks(a *app, k *socket) {
	for {
		_, frame, err := k.conn.ReadMessage()
		if err != nil {
			return
		}
		var ack struct {
			EnvelopeID string          `json:"envelope_id"`
			Payload    json.RawMessage `json:"payload"`
		}
		if len(frame) >= maxAck || k.silent.Load() || json.Unmarshal(frame, &ack) != nil {
			continue
		}
		unlock := s.write()
		if d := a.settle(ack.EnvelopeID); d != nil {
			d.onAck(ack.Payload)
		}
		unlock()
	}
}

// send gives an envelope to one of the app's sockets, if it has any, and starts the wait for its acknowledgement.
func (s *Server) send(a *app, envelope object, d *delivery) {
	id := s.newID("envelope-")
	envelope["envelope_id"], a.awaited[id] = id, d
	d.timer = s.after(s.opts.AckTimeout, func() {
		if a.settle(id) != nil {
			d.onTimeout()
		}
	})
	if len(a.sockets) > 0 {
		a.turn++
		a.sockets[a.turn%len(a.sockets)].push(envelope)
		s.raised = append(s.raised, d)
	}
}

// settle ends the wait for an envelope. It returns nil if that has already ended.
func (a *app) settle(envelopeID string) *delivery {
	d := a.awaited[envelopeID]
	if d != nil {
		delete(a.awaited, envelopeID)
		d.timer.Stop()
		d.settled = true
	}
	return d
}

// awaitAcks returns once each delivery is acknowledged or has timed out, or nobody is left to answer.
func (s *Server) awaitAcks(ctx context.Context, deliveries []*delivery) {
	_ = s.Wait(ctx, func() bool {
		defer s.read()()
		return !slices.ContainsFunc(deliveries, func(d *delivery) bool { return !d.settled })
	})
}
