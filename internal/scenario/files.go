package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

const (
	maxFiles     = 10
	maxFileBytes = 20 << 20 // in all
)

// checkFiles refuses files that could not be sent, unless the scenario has a skip key.
func (l *loader) checkFiles(e *entry) {
	if e.Files == nil || slices.Contains(e.faulty, "files") {
		return
	}
	switch e.Folder = l.folder; {
	case len(e.Files) > maxFiles:
		l.Failf(e.lines["files"], "files has %d entries, and a message takes %d; send the rest in a later turn", len(e.Files), maxFiles)
	case e.Skip != "":
	case e.Folder == "":
		l.Failf(e.lines["files"], "files are read beside the scenario file, which is not on this machine; run it where it is, or add skip")
	default:
		if err := e.eachFile(func(*os.Root, string) error { return nil }); err != nil {
			l.Failf(e.lines["files"], "%v", err)
		}
	}
}

// ReadFiles returns the content of each of Files.
func (s Scenario) ReadFiles() (contents [][]byte, err error) {
	err = s.eachFile(func(folder *os.Root, name string) error {
		content, err := folder.ReadFile(name)
		contents = append(contents, content)
		return err
	})
	return contents, err
}

// eachFile checks each of Files, and then uses it. No path or link can lead out of Folder.
func (s Scenario) eachFile(use func(folder *os.Root, name string) error) error {
	if len(s.Files) == 0 {
		return nil
	}
	folder, err := os.OpenRoot(s.Folder)
	if err != nil {
		return err
	}
	defer folder.Close()
	var total int64
	for _, name := range s.Files {
		info, err := folder.Stat(name)
		switch pathErr, badPath := errors.AsType[*fs.PathError](err); {
		case badPath:
			err = fmt.Errorf("%w; give a path inside %s, relative to it", pathErr.Err, s.Folder)
		case err != nil:
		case !info.Mode().IsRegular():
			err = errors.New("it is no ordinary file; name each file")
		case info.Size() == 0:
			err = errors.New("it is empty, which Slack refuses")
		case total+info.Size() > maxFileBytes:
			err = fmt.Errorf("a message's files may hold %d MB in all", maxFileBytes>>20)
		default:
			total, err = total+info.Size(), use(folder, name)
		}
		if err != nil {
			return fmt.Errorf("the file %.100q cannot be sent: %w", name, err)
		}
	}
	return nil
}
