package history

import (
	_ "embed"
	"errors"
	"fmt"
)

// applicationID, "NSmk", tells our file from another program's.
const applicationID = 0x4e536d6b

var (
	//go:embed format1.sql
	format1 string
	//go:embed format2.sql
	format2 string
	//go:embed format3.sql
	format3 string
)

// upgrades[n] takes a file from format n to the next. A blank file has format 0.
var upgrades = [...]string{format1, format2, format3}

const formatVersion = len(upgrades)

// version returns the file's format, or an error unless it is blank or a history that we can read.
func (s *Store) version() (version int, err error) {
	var application, objects int
	err = s.reader.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case application == 0 && version == 0 && objects == 0:
		return 0, nil
	case application != applicationID:
		return 0, errors.New("it is another program's database; set state_dir to another folder")
	case version > formatVersion:
		return 0, fmt.Errorf("it has format %d, and this testbot reads format %d; "+
			"upgrade testbot, or set state_dir to another folder", version, formatVersion)
	case version < 1:
		return 0, fmt.Errorf("%w: format %d never existed", errDamaged, version)
	}
	return version, nil
}

// checkAndUpgrade checks every page of the file, and brings it to the current format.
func (s *Store) checkAndUpgrade() error {
	version, err := s.version()
	if err != nil {
		return err
	}
	var finding string
	if err := s.reader.QueryRow("PRAGMA quick_check(1)").Scan(&finding); err != nil {
		return err
	}
	if finding != "ok" {
		return fmt.Errorf("%w: %q", errDamaged, finding)
	}
	if version == formatVersion {
		return nil
	}
	return s.upgrade()
}
