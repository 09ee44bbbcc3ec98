// Package chaos plays seeded runs of the real binary while Slack, the database,
// the stand-in and the process itself misbehave, and holds each result against
// the sandbox's own record of what happened.
package chaos

import (
	"os"
	"testing"

	"navismoke/internal/trial/rig"
)

var shop rig.Shop

func TestMain(m *testing.M) { os.Exit(shop.Main(m)) }
