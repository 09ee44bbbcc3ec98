package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"navismoke/internal/config"
	"navismoke/internal/trace"
	"navismoke/internal/trace/otlp"
)

// receivers are a process's OTLP receivers. Targets with one trace.listen share one.
type receivers struct {
	token string
	delay time.Duration
	// alone is set if this process started the agent, which then has no other users.
	alone bool

	mu        sync.Mutex // guards the rest
	byAddress map[string]*otlp.Receiver
	// closers has each listener beside its server, since a server that has not begun to serve cannot close it.
	closers []io.Closer
}

func (p *process) newReceivers() *receivers {
	return &receivers{token: p.secrets.OTLPToken, delay: p.spanDelay, alone: p.startedAgent, byAddress: map[string]*otlp.Receiver{}}
}

// open returns a target's receiver, which listens until close.
func (r *receivers) open(cfg config.Config) (trace.Listener, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	address := cfg.Trace.Listen
	if r.byAddress[address] == nil {
		listener, err := r.listen(address)
		if err != nil {
			return nil, err
		}
		r.byAddress[address] = otlp.New(otlp.Options{Address: listener.Addr().String(), Token: r.token, Delay: r.delay})
		server := r.byAddress[address].Server()
		r.closers = append(r.closers, server, listener)
		go func() { _ = server.Serve(listener) }()
	}
	receiver := r.byAddress[address].For(cfg.Agent.Name(), cfg.Trace.Statuses)
	if r.alone {
		receiver.Pool = receiver.Alone(func(tool string) bool { return cfg.Agent.EffectOf(tool, "").MayWrite() })
	}
	return receiver, nil
}

func (r *receivers) listen(address string) (net.Listener, error) {
	if err := otlp.CheckListen(address, r.token); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("trace.listen: %w; if the bot has that port, queue runs there with testbot run --server URL; "+
			"if another run has it, wait for that; otherwise set another port, and export the spans to it", err)
	} else if err != nil {
		return nil, fmt.Errorf("trace.listen: %w; set it to an address of this machine", err)
	}
	return listener, nil
}

// listening returns the receiver that is open at an address, or nil.
func (r *receivers) listening(address string) *otlp.Receiver {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byAddress[address]
}

func (r *receivers) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, closer := range r.closers {
		_ = closer.Close()
	}
}
