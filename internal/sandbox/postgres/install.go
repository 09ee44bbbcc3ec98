package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// installation is PostgreSQL's programs, and the means to run them.
type installation struct {
	bin string
	// account is nil unless we are root, as whom PostgreSQL refuses to run.
	account *syscall.Credential
	// dir is a temporary folder that belongs to the account.
	dir string
}

// findPrograms returns the folder of the server's programs.
// scripts/install-postgres.sh looks in the same places.
func findPrograms() (string, error) {
	var candidates []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if target, err := filepath.EvalSymlinks(initdb); err == nil {
			candidates = append(candidates, filepath.Dir(target))
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	} {
		found, _ := filepath.Glob(pattern)
		slices.Reverse(found)
		candidates = append(candidates, found...)
	}
	return firstWithServer(candidates)
}

// firstWithServer passes over folders that hold only the client's programs.
func firstWithServer(dirs []string) (string, error) {
	for _, dir := range dirs {
		if _, err := exec.LookPath(filepath.Join(dir, "postgres")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the PostgreSQL server is not installed: run `sudo apt-get install postgresql` or " +
		"`brew install postgresql@17`, or put the folder that holds initdb and postgres on PATH")
}

func unprivilegedAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find an account for PostgreSQL, which refuses to run as root: %w", err)
	}
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// prepare finds the programs and makes their folder. Root's own temporary
// folder may be closed to the account, and then /tmp serves.
func prepare(ctx context.Context) (in installation, err error) {
	if in.bin, err = findPrograms(); err != nil {
		return in, err
	}
	if in.account, err = unprivilegedAccount(); err != nil {
		return in, err
	}
	for _, parent := range []string{os.TempDir(), "/tmp"} {
		if err = in.makeDir(ctx, parent); err == nil {
			return in, nil
		}
	}
	return in, fmt.Errorf("make a folder for PostgreSQL: %w", err)
}

func (in *installation) makeDir(ctx context.Context, parent string) (err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return err
	}
	if in.dir, err = os.MkdirTemp(parent, "navismoke-postgres-"); err != nil || in.account == nil {
		return err
	}
	if err = os.Chown(in.dir, int(in.account.Uid), int(in.account.Gid)); err == nil {
		err = in.command(ctx, "/bin/sh", "-c", ":").Run()
	}
	if err != nil {
		os.Remove(in.dir)
	}
	return err
}

// command runs a program in the folder, as the account, without our
// environment, and out of reach of the terminal's Ctrl-C.
func (in *installation) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = in.dir
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: in.account, Setpgid: true}
	return cmd
}

func (in *installation) program(name string) string { return filepath.Join(in.bin, name) }
