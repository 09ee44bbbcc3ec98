//go:build full

package e2e

import "testing"

func TestFullAHugeReplyIsBoundedAndMarked(t *testing.T) {
	r := quick(t)
	breakWith(r, "huge-reply", 0)
	run := r.Run(0, "run", "T-012", "--json", "out.json", "--html", "out.html")
	holds(t, run.Stdout.String(), "was cut")
	holds(t, r.JSON("out.json").Results[0].Reply, "[cut]")
	for _, name := range []string{"out.json", "out.html", ".navi-smoke/history.db"} {
		if size := len(r.Read(name)); size > 1<<20 {
			t.Errorf("%s has %d bytes", name, size)
		}
	}
}
