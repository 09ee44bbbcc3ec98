package bot

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAReadThatFollowsAShortOneWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			fmt.Fprint(far, "one")
			fmt.Fprint(far, "two")
			time.Sleep(time.Second)
			fmt.Fprint(far, "a long one")
		}()
		conn, began, buffer := &batchingConn{Conn: near}, time.Now(), make([]byte, 4)
		var reads []string
		for n, err := conn.Read(buffer); err == nil; n, err = conn.Read(buffer) {
			reads = append(reads, fmt.Sprintf("%s@%s", buffer[:n], time.Since(began)))
		}
		const want = "one@0s|two@10ms|a lo@1.01s|ng o@1.01s|ne@1.01s"
		if got := strings.Join(reads, "|"); got != want {
			t.Errorf("reads = %s, want %s", got, want)
		}
	})
}
