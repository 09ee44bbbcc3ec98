package claims

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/singleflight"

	"navismoke/internal/files/atomicfile"
	"navismoke/internal/record"
	"navismoke/internal/scenario"
)

// claimCache holds the claims that this Asker has drawn or is drawing, by key.
type claimCache struct {
	flight singleflight.Group
	done   sync.Map
}

// claimsFor returns the claims for a scenario's prose. They are drawn once and then kept, in memory
// and in the cache, so that a scenario means the same in every attempt and on every run.
func (k *Asker) claimsFor(ctx context.Context, prose scenario.Prose, hasEnds bool) (drawnClaims, record.Tokens, error) {
	mask := k.Mask
	prose = scenario.Prose{Message: mask(prose.Message), Expect: mask(prose.Expect), Note: mask(prose.Note)}
	q := newQuestion(k.prompt(claimsPrompt), prose, claimsSchema)
	verify := func(d drawnClaims) error { return d.verify(prose, hasEnds, k.AgentName) }
	// The key covers the prompt, so an edit to it or another name for the agent draws new claims.
	key := fmt.Sprintf("%x",
		sha256.Sum256(fmt.Appendf(nil, "%q %t", []string{k.ModelName, q.instructions, dataPrompt, q.schema, q.data}, hasEnds)))
	for {
		var tokens record.Tokens
		ours := false
		drawn, err, _ := k.cache.flight.Do(key, func() (any, error) {
			ours = true
			if kept, ok := k.cache.done.Load(key); ok {
				return kept, nil
			}
			d, spent, err := k.loadOrDraw(ctx, key, q, verify)
			if tokens = spent; err == nil {
				k.cache.done.Store(key, d)
			}
			return d, err
		})
		// Another caller's cancellation is no reason for this one to give up.
		if ours || ctx.Err() != nil || !errors.Is(err, context.Canceled) {
			return drawn.(drawnClaims), tokens, err
		}
	}
}

// loadOrDraw asks the model unless the cache has the claims. A damaged entry is drawn again.
func (k *Asker) loadOrDraw(ctx context.Context, key string, q question, verify func(drawnClaims) error) (drawnClaims, record.Tokens, error) {
	if k.CacheDir == "" {
		return ask(ctx, k, q, verify)
	}
	path := filepath.Join(k.CacheDir, key+".json")
	if kept, err := os.ReadFile(path); err == nil {
		if d, err := decode(string(kept), q.schema, verify); err == nil {
			return d, record.Tokens{}, nil
		}
	}
	d, tokens, err := ask(ctx, k, q, verify)
	if err != nil {
		return d, tokens, err
	}
	if err := keep(path, d); err != nil {
		return d, tokens, fmt.Errorf("keep the claims: %w; make state_dir writable", err)
	}
	return d, tokens, nil
}

func keep(path string, d drawnClaims) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	content, _ := json.Marshal(d) // Only strings, and structs and slices of them.
	return atomicfile.Write(path, content)
}
