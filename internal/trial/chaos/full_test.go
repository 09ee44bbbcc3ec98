//go:build full

package chaos

import (
	"flag"
	"fmt"
	"testing"

	"navismoke/internal/trial/rig"
)

var (
	runs      = flag.Int("runs", 12, "how many runs TestFullChaos plays")
	firstSeed = flag.Uint64("seed", 1, "the seed of its first run; the rest count up from it")
)

func TestFullChaos(t *testing.T) {
	if *runs < 1 {
		t.Fatal("-runs must be 1 or more")
	}
	seeds := make([]uint64, *runs)
	for i := range seeds {
		seeds[i] = *firstSeed + uint64(i)
	}
	fmt.Print(campaign(t, seeds))
}

func TestFullSilentSocketIsReplaced(t *testing.T) {
	t.Parallel()
	r := shop.New(t, rig.Quick)
	bot := r.Serve()
	r.Type("run T-002")
	r.Slack.Silence(r.Bot.AppID)
	wantGreen(t, r.Report(1))
	r.Await("a new socket, and the end of the dead one", func() bool { return hellos(bot) == 2 && r.Slack.Connections(r.Bot.AppID) == 1 })
	r.Type("run T-001")
	wantGreen(t, r.Report(2))
}
