package main

import (
	"time"

	"navismoke/internal/config"
	"navismoke/internal/doctor"
	"navismoke/internal/trace"
	"navismoke/internal/trace/postgres"
	"navismoke/internal/trace/store"
)

// source is the place where a target's traces are. This file alone knows the kinds.
type source struct {
	checks doctor.Traces
	// archive is what draft and audit read. It is nil if the agent keeps no traces.
	archive trace.Archive
	// open returns what a run reads, or nil if the agent keeps no traces. A receiver listens from then on.
	open func(*receivers) (trace.Source, error)
	// err says why the source cannot be used, if the settings or a variable are malformed.
	err   error
	close func()
}

// newSource returns the source that the settings name. It calls no one.
func (p *process) newSource(cfg config.Config) source {
	return p.newSourceWithTimeout(cfg, 0)
}

// newSourceWithTimeout gives a database's statements another time limit than its default.
func (p *process) newSourceWithTimeout(cfg config.Config, timeout time.Duration) source {
	secrets := p.secretsOf(cfg)
	switch cfg.Trace.Source {
	case config.SourceNone:
		return source{checks: doctor.Untraced{}, open: opened(nil, nil), close: func() {}}
	case config.SourceOTLP:
		return source{
			checks:  doctor.Receiver{Config: cfg, Secrets: secrets},
			archive: trace.NotKept("spans are kept only during a run"),
			open:    func(spans *receivers) (trace.Source, error) { return spans.open(cfg) },
			close:   func() {},
		}
	case config.SourceJaeger:
		return p.storeSource(cfg, store.Jaeger(cfg.Trace.URL, cfg.Trace.Project, secrets.TraceToken))
	case config.SourcePhoenix:
		return p.storeSource(cfg, store.Phoenix(cfg.Trace.URL, cfg.Trace.Project, secrets.PhoenixKey))
	case config.SourceLangfuse:
		const page = " key under API Keys in the Langfuse project's settings"
		return p.storeSource(cfg, store.Langfuse(cfg.Trace.URL, cfg.Trace.Project, secrets.LangfusePublicKey, secrets.LangfuseSecretKey),
			doctor.Key{Variable: "LANGFUSE_PUBLIC_KEY", Value: secrets.LangfusePublicKey, Source: "the public" + page},
			doctor.Key{Variable: "LANGFUSE_SECRET_KEY", Value: secrets.LangfuseSecretKey, Source: "the secret" + page})
	}
	return databaseSource(cfg, secrets, timeout)
}

func (p *process) storeSource(cfg config.Config, client *store.Client, keys ...doctor.Key) source {
	spans := store.New(client, store.Options{Agent: cfg.Agent.Name(), Statuses: cfg.Trace.Statuses, Delay: p.spanDelay})
	s := source{checks: doctor.Store{Config: cfg, Source: spans, Keys: keys}, archive: spans, open: opened(spans, nil), close: func() {}}
	for _, key := range keys {
		if key.Value == "" {
			s.archive = trace.NotKept(key.Variable + " is not set")
		}
	}
	return s
}

func databaseSource(cfg config.Config, secrets config.Secrets, timeout time.Duration) source {
	checks := doctor.Database{Config: cfg, Secrets: secrets}
	if secrets.DatabaseURL == "" {
		unset := trace.NotKept(cfg.Trace.DatabaseURLEnv + " is not set")
		return source{checks: checks, archive: unset, open: opened(nil, unset), close: func() {}}
	}
	database, err := postgres.New(secrets.DatabaseURL, postgres.Options{ArgumentsColumn: cfg.Trace.ArgumentsColumn, StatementTimeout: timeout})
	if err != nil {
		return source{checks: checks, open: opened(nil, err), err: err, close: func() {}}
	}
	checks.Reader = database
	return source{checks: checks, archive: database, open: opened(database, nil), close: database.Close}
}

func opened(s trace.Source, err error) func(*receivers) (trace.Source, error) {
	return func(*receivers) (trace.Source, error) { return s, err }
}
