package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	sqlite3 "modernc.org/sqlite/lib"
)

// OpenToRead opens the history for a caller that writes nothing, and changes
// nothing in dir. It reads a current file in place, without first checking every
// page. It reads a temporary copy of one that is of an older format, or that lies
// in a read-only folder, where SQLite cannot make its side files.
func OpenToRead(dir string) (*Store, error) {
	s, err := newStore(dir, 0)
	if err != nil {
		return nil, err
	}
	version := 0
	if _, err = os.Stat(s.path()); err == nil {
		version, err = s.version()
	}
	if version == formatVersion {
		return s, nil
	}
	_ = s.Close() // nothing was written
	needsWrite := hasCode(err, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !needsWrite {
		return nil, s.explain("open the history", err)
	}
	copied, err := openCopy(s.path())
	return copied, s.explain("read a copy of the history", err)
}

func openCopy(path string) (*Store, error) {
	dir, err := os.MkdirTemp("", "testbot-history-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that you can write", err)
	}
	s, err := newStore(dir, 0)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.temporary = true
	if err = errors.Join(copyInto(dir, path), copyInto(dir, path+"-wal")); err == nil {
		err = s.checkAndUpgrade()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// copyInto copies a file into dir. The copy of a missing file is empty.
func copyInto(dir, path string) error {
	to, err := os.OpenFile(filepath.Join(dir, filepath.Base(path)), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	from, err := os.Open(path)
	if err == nil {
		defer from.Close()
		_, err = io.Copy(to, from)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, to.Close())
}
