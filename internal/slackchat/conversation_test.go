package slackchat

import (
	"strings"
	"testing"
)

func TestOpenDMNeedsAConversationInTheAnswer(t *testing.T) {
	for want, a := range map[string]answer{"names no conversation": ok(`"channel":{}`), "missing_scope": notOK("missing_scope")} {
		c, _ := scripted(a)
		if id, err := c.OpenDM(t.Context(), "U1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want an error with %q", id, err, want)
		}
	}
}
