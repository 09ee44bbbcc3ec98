package main

import (
	"fmt"
	"os"
	"path/filepath"

	"navismoke/internal/record"
	"navismoke/internal/report"
)

// outputs are the report files that a command can write.
type outputs struct {
	JSON string `name:"json" placeholder:"FILE" help:"Write the JSON report to FILE."`
}

// check finds a file that cannot be written before anything is sent.
func (o outputs) check() error {
	if o.JSON == "" {
		return nil
	}
	if info, err := os.Stat(o.JSON); err == nil && info.IsDir() {
		return fmt.Errorf("--json %s is a folder; name a file", o.JSON)
	}
	if _, err := os.Stat(filepath.Dir(o.JSON)); err != nil {
		return fmt.Errorf("--json %s: make its folder first: %w", o.JSON, err)
	}
	return nil
}

func (o outputs) write(run *record.Run) error {
	if o.JSON == "" {
		return nil
	}
	return os.WriteFile(o.JSON, report.JSON(run), 0o644)
}
