// Command standin plays the stand-in's parts. The tests start it hundreds of
// times, and it starts faster than their own binary.
package main

import (
	"context"
	"log"
	"os"

	"navismoke/internal/sandbox/launchagent"
)

func main() {
	if err := launchagent.Play(context.Background(), os.Args[1], os.Args[2], os.Getenv, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
