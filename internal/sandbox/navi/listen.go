package navi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// event is a message, or a press in the same terms.
type event struct {
	Type, Subtype, TS, User, Channel, Text string

	Thread      string `json:"thread_ts"`
	BotID       string `json:"bot_id"`
	ChannelType string `json:"channel_type"`
	Files       []struct {
		URL string `json:"url_private"`
	}
}

// onEvent takes up a mention and, if the app subscribes to them, a DM. Other talk it leaves alone.
func (n *Navi) onEvent(ctx context.Context, payload []byte) {
	var callback struct {
		ID    string `json:"event_id"`
		Team  string `json:"team_id"`
		Event event
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if json.Unmarshal(payload, &callback) != nil || n.seen[callback.ID] {
		return
	}
	n.seen[callback.ID] = true
	e := callback.Event
	addressed := e.Type == "app_mention" || e.ChannelType == "im"
	byOther := e.User != "" && e.User != n.options.UserID && (e.Subtype == "" || e.Subtype == "file_share")
	if !byOther || !addressed && strings.Contains(e.Text, n.mention()) { // a mention also comes as a plain message
		return
	}
	if t := n.newTurn(callback.Team, e); addressed || t.Fault == "butts-in" {
		n.start(ctx, t, t.play)
	}
}

func (n *Navi) mention() string { return "<@" + n.options.UserID + ">" }

// newTurn picks the turn's fault. The caller holds mu.
func (n *Navi) newTurn(team string, e event) *turn {
	t := &turn{Navi: n, kind: n.kind, spansURL: n.spansURL, team: team, event: e, began: time.Now()}
	t.TS, t.Thread, t.Trace = e.TS, cmp.Or(e.Thread, e.TS), newUUID()
	t.Request = strings.TrimSpace(strings.ReplaceAll(e.Text, n.mention(), ""))
	if n.choose != nil {
		t.Fault = n.choose(t.Request)
	}
	return t
}

// start records a turn, and plays it in the background. The caller holds mu.
func (n *Navi) start(ctx context.Context, t *turn, play func(context.Context)) {
	ctx, abandon := context.WithCancel(ctx)
	t.index = len(n.turns)
	n.turns, n.inFlight[t.index] = append(n.turns, t.Turn), abandon
	n.running.Go(func() {
		defer abandon()
		play(ctx)
		n.mu.Lock()
		defer n.mu.Unlock()
		n.turns[t.index].Took = time.Since(t.began)
		if delete(n.inFlight, t.index); ctx.Err() == nil {
			n.err = errors.Join(n.err, t.failure)
		}
	})
}
