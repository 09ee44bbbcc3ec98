package config

import (
	"testing"
	"time"
)

func TestGraceFitsTheSourceUnlessItIsSet(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"trace: {source: otlp}":                      30 * time.Second,
		"trace: {source: jaeger}":                    45 * time.Second,
		"trace: {source: Langfuse}":                  2 * time.Minute,
		"run: {grace: 9s}\ntrace: {source: phoenix}": 9 * time.Second,
	} {
		if cfg, err := Load(write(t, text)); err != nil || cfg.Run.Grace != want {
			t.Errorf("%s: grace %s, error %v", text, cfg.Run.Grace, err)
		}
	}
}
