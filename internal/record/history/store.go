// Package history stores runs, as journals of events, in one SQLite file in
// the state folder. Several processes may use it at once, and a reader never
// waits for a writer. A file that it cannot vouch for is refused and left alone.
package history

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	fileName = "history.db"
	// writing has the options of every connection that writes.
	writing     = "_txlock=immediate&_pragma=foreign_keys(1)&_pragma=fullfsync(1)&_pragma=journal_size_limit(4194304)&"
	idleReaders = 2
)

// ErrNotFound means that no stored run fits.
var ErrNotFound = errors.New("no such run in the history")

var errDamaged = errors.New("damaged")

// Store is an open history. It is safe for concurrent use.
type Store struct {
	dir  string
	keep int
	// temporary is set if dir holds a copy, which Close removes.
	temporary bool
	reader    *sql.DB
	// A commit of writer waits for the disk. One of unsynced survives the death
	// of the process at once, and a power cut after the next commit of writer.
	writer, unsynced *sql.DB
}

// Open opens the history in dir, and creates both, for their owner alone, if
// need be. It converts a file of an older format, unless that is in use. Creating a
// run prunes those of its environment that are over and not among its newest keep.
func Open(dir string, keep int) (*Store, error) {
	if keep < 1 {
		return nil, fmt.Errorf("keep_runs is %d: set it to 1 or more", keep)
	}
	s, err := newStore(dir, keep)
	if err != nil {
		return nil, err
	}
	if err := s.touch(); err != nil {
		return nil, errors.Join(fmt.Errorf("create the history: %w; set state_dir to a folder that you can write", err), s.Close())
	}
	if err := s.checkAndUpgrade(); err != nil {
		return nil, errors.Join(s.explain("open the history", err), s.Close())
	}
	return s, nil
}

// newStore does not touch the file yet: database/sql connects on first use.
func newStore(dir string, keep int) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("find the state folder: %w", err)
	}
	s := &Store{dir: dir, keep: keep}
	var errs [3]error
	s.reader, errs[0] = s.connect("_pragma=query_only(1)")
	s.writer, errs[1] = s.connect(writing + "_pragma=synchronous(FULL)")
	s.unsynced, errs[2] = s.connect(writing + "_pragma=synchronous(NORMAL)")
	if err := errors.Join(errs[:]...); err != nil {
		return nil, s.explain("open the history", err)
	}
	s.writer.SetMaxOpenConns(1)
	s.unsynced.SetMaxOpenConns(1)
	return s, nil
}

// Close closes the file. It does not release a Lock.
func (s *Store) Close() error {
	err := errors.Join(s.reader.Close(), s.unsynced.Close(), s.writer.Close())
	if s.temporary {
		err = errors.Join(err, os.RemoveAll(s.dir))
	}
	return err
}

func (s *Store) path() string { return filepath.Join(s.dir, fileName) }

// touch creates the file, whose mode SQLite copies to its side files. It never
// opens one that exists: closing that would drop this process's SQLite locks.
func (s *Store) touch() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) connect(options string) (*sql.DB, error) {
	const common = "mode=rw&_pragma=busy_timeout(30000)&"
	address := url.URL{Scheme: "file", Path: s.path(), RawQuery: common + options}
	return sql.Open("sqlite", address.String())
}

// write runs change in one synced transaction.
func (s *Store) write(change func(*sql.Tx) error) error { return transact(s.writer, change) }

func transact(db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back by itself
		return err
	}
	return tx.Commit()
}

// explain adds the operation and the file to an error, and the remedy for damage.
func (s *Store) explain(operation string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s: %w", operation, err)
	}
	if hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	if errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; restore it from a backup, or move its folder aside to start a new history", err)
	}
	return fmt.Errorf("%s: %s: %w", operation, s.path(), err)
}

// hasCode reports whether err is SQLite's, with one of these primary codes.
func hasCode(err error, codes ...int) bool {
	fault, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, fault.Code()&0xff)
}
