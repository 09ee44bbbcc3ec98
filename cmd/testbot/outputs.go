package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"navismoke/internal/record"
	"navismoke/internal/report"
	"navismoke/internal/text/inert"
)

// outputs are the report files that a command can write.
type outputs struct {
	JSON     string `name:"json" placeholder:"FILE" help:"Write the JSON report to FILE."`
	JUnit    string `name:"junit" placeholder:"FILE" help:"Write JUnit XML to FILE."`
	HTML     string `name:"html" placeholder:"FILE" help:"Write a self-contained HTML report to FILE."`
	Markdown string `name:"markdown" placeholder:"FILE" help:"Write a report for a pull request or $$GITHUB_STEP_SUMMARY to FILE."`
}

// format is one report: where it goes, how it is made, and its route on the bot.
type format struct {
	path, route string
	render      func(*record.Run) []byte
}

func (o outputs) files() (files []format) {
	for _, f := range []format{
		{o.JSON, "", report.JSON},
		{o.JUnit, "/junit.xml", report.JUnit},
		{o.HTML, "/report.html", report.HTML},
		{o.Markdown, "/report.md", report.Markdown},
	} {
		if f.path != "" {
			files = append(files, f)
		}
	}
	return files
}

// prepare removes the reports of an earlier run, which a pipeline would take for
// this one's if it fails to start. It also finds a file that cannot be written.
func (o outputs) prepare() (err error) {
	for _, f := range o.files() {
		if info, statErr := os.Stat(f.path); statErr == nil && info.IsDir() {
			err = errors.Join(err, fmt.Errorf("the report file %s is a folder; name a file", f.path))
		} else if _, statErr := os.Stat(filepath.Dir(f.path)); statErr != nil {
			err = errors.Join(err, fmt.Errorf("the report file %s needs its folder to be made first: %w", f.path, statErr))
		} else {
			err = errors.Join(err, removeReport(f.path))
		}
	}
	return err
}

// removeReport empties a file that is behind a link or cannot be removed. It leaves a device or a pipe alone.
func removeReport(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && os.Remove(path) == nil {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/") {
		if err := os.Truncate(path, 0); err != nil {
			return fmt.Errorf("the earlier report cannot be replaced: %w; name a file that you can write", err)
		}
	}
	return nil
}

// removeReportsNamedIn is prepare for a command line that could not be parsed.
// Since it may misread the line, it takes only a file whose name fits its flag.
func removeReportsNamedIn(args []string) (err error) {
	extensions := map[string]string{"--json": ".json", "--junit": ".xml", "--html": ".html", "--markdown": ".md"}
	if !slices.ContainsFunc(args, func(arg string) bool { return arg == "run" || arg == "report" || arg == "rejudge" || arg == "audit" }) {
		return nil
	}
	for i, arg := range args {
		flag, path, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			path = args[i+1]
		}
		if want, ok := extensions[flag]; ok && strings.EqualFold(filepath.Ext(path), want) {
			err = errors.Join(err, removeReport(path))
		}
	}
	return err
}

// emit prints a run's terminal report and writes the files.
func (o outputs) emit(p *process, run *record.Run) error {
	return o.write(p, func(f format) ([]byte, error) { return f.render(run), nil })
}

func (o outputs) write(p *process, get func(format) ([]byte, error)) error {
	text, err := get(format{route: "/report.txt", render: func(run *record.Run) []byte { return []byte(report.Terminal(run)) }})
	p.print(inert.Terminal(string(text)))
	for _, f := range o.files() {
		content, failure := get(f)
		if failure == nil {
			failure = writeReport(f.path, content)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func writeReport(path string, content []byte) error {
	err := os.WriteFile(path, content, 0o644)
	if err != nil {
		_ = removeReport(path) // half a report is worse than none
	}
	return err
}
