//go:build full

package main

import (
	"testing"

	"navismoke/internal/trial/stores"
)

// testEveryCommandAndLiveDoctor adds doctor --live, which may wait ten seconds where the agent does not answer.
func testEveryCommandAndLiveDoctor(t *testing.T, store stores.Store) {
	t.Parallel()
	testEveryCommand(t, store).expect("doctor --live --message Track", "live trace", "and calls track", "Failed: 0.")
}

func TestFullEveryCommandReadsJaeger(t *testing.T) {
	testEveryCommandAndLiveDoctor(t, stores.Jaeger(t))
}

func TestFullEveryCommandReadsTheMockOfLangfuse(t *testing.T) {
	testEveryCommandAndLiveDoctor(t, new(stores.Mock).Start(t, "langfuse"))
}

// It needs Phoenix, and runs by "make stores".
func TestPythonEveryCommandReadsPhoenix(t *testing.T) {
	testEveryCommandAndLiveDoctor(t, stores.Phoenix(t))
}
