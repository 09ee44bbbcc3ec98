package child

import (
	"os"
	"strings"
	"testing"
)

func TestOnlyTheLastWholeLinesAreKept(t *testing.T) {
	p, err := Start([]string{"sh", "-c", "yes 0123456789 | head -n 1000000; echo last >&2; exit 7"}, []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Ending(); got != "exit status 7" {
		t.Errorf("it ended with %s", got)
	}
	notice, kept, _ := strings.Cut(p.Stop(), "\n")
	if !strings.Contains(notice, "dropped") || len(kept) > MaxOutput || strings.ReplaceAll(kept, "0123456789\n", "") != "last\n" {
		t.Errorf("kept %d bytes after %q, starting %.30q", len(kept), notice, kept)
	}
}
