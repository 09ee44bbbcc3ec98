package postgres

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestServer(t *testing.T) {
	private := t.TempDir()
	if err := os.Chmod(private, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", private)
	t.Chdir(private)
	ctx := t.Context()
	s := must(Start(ctx))(t)
	defer s.Close()
	url := must(s.NewDatabase(ctx))(t)

	const insert = "INSERT INTO agent_traces (trace_id) VALUES ('a')"
	for _, url := range []string{url, must(s.NewDatabase(ctx))(t)} {
		if err := execute(ctx, url, insert); err != nil {
			t.Fatalf("write to a fresh database: %v", err)
		}
	}
	if err := execute(ctx, s.ReaderURL(url), insert); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("write as the reader: %v, want a refusal", err)
	}

	reading, writing := must(pgx.Connect(ctx, s.ReaderURL(url)))(t), must(pgx.Connect(ctx, url))(t)
	if err := s.KillConnections(ctx, url); err != nil {
		t.Fatal(err)
	}
	if read, write := reading.Ping(ctx), writing.Ping(ctx); read == nil || write != nil {
		t.Errorf("after the kill: reader %v, owner %v; want only the reader gone", read, write)
	}

	if err := s.Restart(ctx); err != nil {
		t.Fatal(err)
	}
	if writing.Ping(ctx) == nil {
		t.Error("a connection survived the restart")
	}
	var id string
	reading = must(pgx.Connect(ctx, s.ReaderURL(url)))(t)
	defer reading.Close(ctx)
	if err := reading.QueryRow(ctx, "SELECT trace_id FROM agent_traces").Scan(&id); err != nil || id != "a" {
		t.Errorf("after the restart: %q, %v", id, err)
	}

	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(s.dir); !os.IsNotExist(err) {
		t.Errorf("the folder after Close: %v", err)
	}
	if s.Restart(ctx) == nil {
		t.Error("a closed server restarted")
	}
}

func TestServerDiesWithItsOwner(t *testing.T) {
	if os.Getenv("OWN_A_SERVER") != "" {
		s := must(Start(t.Context()))(t)
		defer s.Close()
		fmt.Printf("%q %q\n", s.dir, s.url(adminDatabase))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "OWN_A_SERVER=1")
	defer must(child.StdinPipe())(t).Close()
	out := bufio.NewReader(must(child.StdoutPipe())(t))
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	var dir, url string
	must(fmt.Fscanf(out, "%q %q", &dir, &url))(t)
	if err := execute(t.Context(), url, "SELECT 1"); err != nil {
		t.Fatal(err)
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if err := execute(t.Context(), url, "SELECT 1"); err == nil || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("connect after the owner's death: %v", err)
	}
}

func TestClientProgramsAreNotAnInstallation(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "initdb"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := firstWithServer([]string{dir}); err == nil || !strings.Contains(err.Error(), "apt-get install postgresql") {
		t.Errorf("got %v, want the remedy", err)
	}
}
