package bot

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// readEvery is the least time between two reads of a socket, once it has been drained.
const readEvery = 10 * time.Millisecond

// newDialer is slack-go's own, but for a connection that batches its reads.
func newDialer() *websocket.Dialer {
	return &websocket.Dialer{
		Proxy:            http.ProxyFromEnvironment,
		HandshakeTimeout: 45 * time.Second,
		ReadBufferSize:   64 << 10,
		// An acknowledgement must fit one frame, or Slack may drop it.
		WriteBufferSize: 32 << 10,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &batchingConn{Conn: conn}, nil
		},
	}
}

// batchingConn takes a flood of events in batches, which saves waking the
// process for each. A lone event is still read at once.
type batchingConn struct {
	net.Conn
	nextRead time.Time
}

func (c *batchingConn) Read(p []byte) (int, error) {
	time.Sleep(time.Until(c.nextRead))
	n, err := c.Conn.Read(p)
	if n < len(p) {
		c.nextRead = time.Now().Add(readEvery)
	}
	return n, err
}
