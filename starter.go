// Package navismoke holds the starter files that `testbot init` writes.
package navismoke

import "embed"

// Starter holds the scenarios, their schema, the Slack app manifest and the example settings.
//
//go:embed scenarios.yaml scenarios.schema.json manifest.yaml config.example.yaml
var Starter embed.FS
