package rig

import (
	"net/http"
	"os/exec"
	"testing"
	"time"
)

// StartServer starts a command that has the test's context, and returns once a URL answers with status 200.
func StartServer(tb testing.TB, server *exec.Cmd, url string) {
	tb.Helper()
	var output Output
	server.Stdout, server.Stderr, server.WaitDelay = &output, &output, time.Second
	if err := server.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() { _ = server.Wait(); close(exited) }()
	tb.Cleanup(func() { <-exited })

	for deadline := time.After(5 * Patience); ; {
		if response, err := http.Get(url); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			tb.Fatalf("%s stopped:\n%s", server, &output)
		case <-deadline:
			tb.Fatalf("%s does not answer:\n%s", server, &output)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
