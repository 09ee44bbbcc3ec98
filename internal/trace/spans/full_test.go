//go:build full

package spans

import "testing"

func TestFullDamageToRealSpansHidesNoCall(t *testing.T) { testDamage(t, 1) }
