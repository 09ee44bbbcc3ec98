package chaos

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"navismoke/bot"
	"navismoke/internal/config"
	"navismoke/internal/smoke"
	"navismoke/internal/trial/rig"
)

// The bot is stopped in the middle of its second run. Slack and the database
// stay up, so a connection left open would show too.
func TestServeLeavesNoGoroutine(t *testing.T) {
	r := shop.New(t, rig.Quick)
	before := goleak.IgnoreCurrent()
	cfg, err := config.Load(filepath.Join(r.Dir, "config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	secrets := config.Secrets{BotToken: r.Bot.BotToken, AppToken: r.Bot.AppToken, UserToken: r.Bot.UserToken, DatabaseURL: r.DatabaseURL}
	suite, err := smoke.Open(cfg, secrets, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	queue, err := smoke.NewQueue(suite)
	if err != nil {
		t.Fatal(err)
	}
	b := bot.New(suite, queue, io.Discard)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- b.Serve(ctx) }()
	r.Await("the bot to connect", b.Connected)

	r.Navi.Break("hang", "on-call", 0)
	r.Type("run T-002")
	wantGreen(t, r.Report(1))
	r.Type("run T-012")
	r.Await("the turn that hangs", func() bool { return len(r.Navi.Turns()) == 2 })
	stop()
	if err := errors.Join(<-served, suite.Close(), r.Navi.Close()); err != nil {
		t.Fatal(err)
	}
	// goleak allows half a second, which a loaded machine may not give.
	r.Await("the goroutines to end", func() bool {
		if err = goleak.Find(before); err != nil {
			t.Logf("%.2000s", err)
		}
		return err == nil
	})
}
