// Package chaos plays seeded runs of the real binary while Slack, the traces, the model,
// the stand-in and the process itself misbehave, and holds each result against
// the sandbox's own record of what happened.
package chaos

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"navismoke/internal/trial/rig"
)

var shop rig.Shop

func TestMain(m *testing.M) {
	// Under nohup the binary would inherit our deafness to SIGHUP. It does not inherit a handler.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	os.Exit(shop.Main(m))
}
