//go:build full

package main

import (
	"testing"

	"navismoke/internal/trial/stores"
)

func TestFullEveryCommandReadsJaeger(t *testing.T) {
	testEveryCommand(t, stores.Jaeger(t)).expect("doctor --live", "OK    live trace")
}

// It needs Phoenix, and runs by "make stores".
func TestPythonEveryCommandReadsPhoenix(t *testing.T) {
	testEveryCommand(t, stores.Phoenix(t)).expect("doctor --live", "OK    live trace")
}
