package doctor

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/trace/otlp"
)

const receiverName = "OTLP receiver"

// Receiver is the Traces of an agent that exports its spans to us.
type Receiver struct {
	Config  config.Config
	Secrets config.Secrets
}

func (r Receiver) Missing() []Check {
	if err := otlp.CheckListen(r.Config.Trace.Listen, r.Secrets.OTLPToken); err != nil {
		return []Check{failure(receiverName, err, "")}
	}
	return nil
}

func (r Receiver) Preflight(context.Context) []Check {
	return append(r.Missing(), checkGrace(r.Config, otlp.DefaultDelay)...)
}

func (r Receiver) Examine(ctx context.Context) []Check { return r.Preflight(ctx) }

// checkGrace warns if a turn is given too little time for spans that take up to delay to come. It allows for one retry of an export.
func checkGrace(cfg config.Config, delay time.Duration) []Check {
	if cfg.Run.Grace > 2*delay {
		return nil
	}
	detail := fmt.Sprintf("%s may be over before a turn's last span has come, and the turn is then an error", cfg.Run.Grace)
	return []Check{warn("run.grace", detail, fmt.Sprintf("set it to more than %s", 2*delay))}
}

// CheckPort reports on an attempt to listen on trace.listen. A port in use is
// only a warning, since the running bot may have it.
func CheckPort(cfg config.Config, secrets config.Secrets, listenErr error) []Check {
	switch {
	case (Receiver{cfg, secrets}).Missing() != nil:
		return nil // Examine names them
	case listenErr == nil:
		return []Check{pass(receiverName, "can listen at http://%s%s, and doctor --live shows whether spans arrive", cfg.Trace.Listen, otlp.Path)}
	}
	check := failure(receiverName, listenErr, "")
	if errors.Is(listenErr, syscall.EADDRINUSE) {
		check.Status = Warn
	}
	return []Check{check}
}

// CheckArrivals says whether the running bot has had any span. The receiver is nil if the bot does not listen there.
func CheckArrivals(cfg config.Config, receiver *otlp.Receiver) Check {
	if receiver == nil {
		return fail(receiverName, "the bot is not listening on "+cfg.Trace.Listen, "see to the faults above or in its log, and restart it")
	}
	if err := receiver.Silence(); err != nil {
		return warn(receiverName, err.Error(), "that is no fault if "+cfg.Agent.Name()+" has been idle")
	}
	return pass(receiverName, "spans have arrived at %s", cfg.Trace.Listen)
}
