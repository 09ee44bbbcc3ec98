package history

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	sqlite3 "modernc.org/sqlite/lib"
)

// upgrade brings the file to the current format. Processes take turns, because
// SQLite refuses, without waiting, one of two that switch a file to WAL at once.
func (s *Store) upgrade() error {
	// An idle connection would count as another user of the file.
	s.reader.SetMaxIdleConns(0)
	defer s.reader.SetMaxIdleConns(idleReaders)

	turn := flock.New(filepath.Join(s.dir, "format.lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	version, err := s.version()
	switch {
	case err != nil || version == formatVersion:
		return err
	case version > 0:
		return s.convert(version)
	}
	if err := os.Chmod(s.path(), 0o600); err != nil {
		return err
	}
	return applyFormats(s.writer, 0)
}

// convert upgrades a history that has runs in it, and keeps a copy. An older testbot would go on
// writing its own format, so convert needs both the run lock and the file to itself.
func (s *Store) convert(version int) error {
	inUse := func(user string) error {
		return fmt.Errorf("it has format %d, and cannot be converted while %s uses it; stop the older testbot, and try again",
			version, user)
	}
	lock := s.runLock()
	if held, err := lock.TryLock(); err != nil {
		return err
	} else if !held {
		return inUse(holder(lock))
	}
	defer lock.Close()

	db, err := s.connect(writing + "_pragma=synchronous(FULL)")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	const takeFile = "PRAGMA busy_timeout = 2000; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
	if _, err := db.Exec(takeFile); hasCode(err, sqlite3.SQLITE_BUSY) {
		return inUse("another process")
	} else if err != nil {
		return err
	}
	if !s.temporary {
		if err := keepCopy(db, filepath.Join(s.dir, fmt.Sprintf("history-format%d.db", version))); err != nil {
			return fmt.Errorf("keep a copy before converting it: %w", err)
		}
	}
	if err := applyFormats(db, version); err != nil {
		return err
	}
	if version == 1 {
		// Such a file takes up auto_vacuum only by being rebuilt. If there is no room for that, it works as before.
		_, _ = db.Exec("VACUUM")
	}
	return nil
}

// keepCopy writes the whole database to path, for its owner alone, or leaves nothing there.
func keepCopy(db *sql.DB, path string) error {
	partial := path + ".partial"
	defer os.Remove(partial)
	if err := os.WriteFile(partial, nil, 0o600); err != nil {
		return err
	}
	if _, err := db.Exec("VACUUM INTO ?", partial); err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// applyFormats takes a file from a format to the current one, in one transaction.
func applyFormats(db *sql.DB, from int) error {
	// With auto_vacuum the file shrinks when runs are pruned.
	if _, err := db.Exec("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s",
			applicationID, formatVersion, strings.Join(upgrades[from:], "\n")))
		return err
	})
}
