// Package postgres runs a private PostgreSQL server with Navi's trace tables.
// It uses the installed programs, listens on loopback only, and leaves neither
// a process nor a file behind, even when its owner is killed.
package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	// guardScript cleans up once its input ends, which it does however the
	// process that holds the other end of the pipe exits.
	guardScript = `read _; "$1" stop --pgdata=data --mode=immediate; cd / && rm -rf "$2"`
)

// Server is a running PostgreSQL. It is safe for concurrent use.
type Server struct {
	installation
	password  string
	port      int
	databases atomic.Int64
	guard     *exec.Cmd
	lifeline  io.Closer

	mu      sync.Mutex // guards the rest
	process *os.Process
	exited  chan struct{}
	closed  bool
}

// Start returns a server that accepts connections. The context bounds only the start.
func Start(ctx context.Context) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	in, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{installation: in, password: rand.Text()}
	if err := s.startGuard(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL's guard: %w", err), os.RemoveAll(s.dir))
	}
	if err := s.boot(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), s.Close())
	}
	return s, nil
}

func (s *Server) startGuard(ctx context.Context) (err error) {
	s.guard = s.command(context.WithoutCancel(ctx), "/bin/sh", "-c", guardScript, "guard", s.program("pg_ctl"), s.dir)
	if s.lifeline, err = s.guard.StdinPipe(); err != nil {
		return err
	}
	return s.guard.Start()
}

func (s *Server) boot(ctx context.Context) error {
	err := s.initdb(ctx)
	if err != nil {
		return err
	}
	// Another process can take a free port before the server binds it.
	for range 3 {
		if s.port, err = freePort(); err != nil {
			return err
		}
		if err = s.launch(ctx); err == nil {
			return execute(ctx, s.url(adminDatabase), "CREATE ROLE "+reader+" LOGIN PASSWORD '"+s.password+"'")
		}
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

func (s *Server) initdb(ctx context.Context) error {
	// The account must be able to read the file; the folder keeps others out.
	file := filepath.Join(s.dir, "password")
	if err := errors.Join(os.WriteFile(file, []byte(s.password), 0o600), os.Chmod(file, 0o644)); err != nil {
		return err
	}
	out, err := s.command(ctx, s.program("initdb"), "--pgdata=data", "--username="+owner, "--pwfile=password",
		"--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, bytes.TrimSpace(out))
	}
	return nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func (s *Server) launch(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(context.WithoutCancel(ctx), s.program("postgres"), "-D", "data", "-p", strconv.Itoa(s.port),
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off", "--full_page_writes=off",
		"--shared_buffers=32MB", "--max_connections=200")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // the log says more than the exit status
		close(exited)
	}()
	return s.awaitReady(ctx, log.Name())
}

func (s *Server) awaitReady(ctx context.Context, log string) error {
	for {
		err := execute(ctx, s.url(adminDatabase), "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-s.exited:
			out, _ := os.ReadFile(log)
			return fmt.Errorf("the server exited: %s", bytes.TrimSpace(out))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// stop ends the server: cleanly for SIGINT, at once for SIGQUIT.
func (s *Server) stop(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // it may have exited already
		<-s.exited
	}
}

// Restart drops every connection and brings the server back with the same
// address and data.
func (s *Server) Restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("restart PostgreSQL: the server is closed")
	}
	s.stop(syscall.SIGINT)
	if err := s.launch(ctx); err != nil {
		return fmt.Errorf("restart PostgreSQL: %w", err)
	}
	return nil
}

// Close stops the server and removes its files. A second call does nothing.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.stop(syscall.SIGQUIT)
	if err := errors.Join(s.lifeline.Close(), s.guard.Wait()); err != nil {
		return fmt.Errorf("remove %s: %w", s.dir, err)
	}
	return nil
}
