package launch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"navismoke/internal/files/atomicfile"
	"navismoke/internal/files/yamlfile"
)

// Status is the state of a case, or of the whole report.
type Status string

// A report is Pending until a case has failed or all have been attempted. It is Error if the run never began.
const (
	Pass          Status = "pass"
	Fail          Status = "fail"
	NotApplicable Status = "not_applicable"
	Pending       Status = "pending"
	Error         Status = "error"
)

// Report is the report file, which is also the checkpoint.
type Report struct {
	Version  int             `json:"version"`
	Status   Status          `json:"status"`
	Profiles []ProfileResult `json:"profiles"`
	// Disabled lists the agents that may have been left disabled.
	Disabled []string `json:"disabled_agents,omitempty"`
}

// ProfileResult holds one profile's six cases.
type ProfileResult struct {
	Name  string       `json:"name"`
	Cases []CaseResult `json:"cases"`
}

// CaseResult is one case of one profile.
type CaseResult struct {
	Name     string   `json:"name"`
	Status   Status   `json:"status"`
	Reason   string   `json:"reason"`
	ReplyIDs []string `json:"reply_ids"`
	RunIDs   []string `json:"run_ids"`
}

func caseNames() []string {
	return []string{"reply", "privacy", "exec", "browser", "disabled", "restart"}
}

func newReport(profiles []Profile) Report {
	report := Report{Version: 1, Status: Pending}
	for _, profile := range profiles {
		result := ProfileResult{Name: profile.Name}
		for _, name := range caseNames() {
			result.Cases = append(result.Cases, CaseResult{Name: name, Status: Pending, ReplyIDs: []string{}, RunIDs: []string{}})
		}
		report.Profiles = append(report.Profiles, result)
	}
	return report
}

// ExitCode is 0 if all passed, 1 if a case failed, and 2 if the result is not known.
func (r Report) ExitCode() int {
	switch r.Status {
	case Pass:
		return 0
	case Fail:
		return 1
	}
	return 2
}

// Table shows the profiles by case, and then the reason for each failure.
func (r Report) Table() string {
	var table, reasons strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "profile\t"+strings.Join(caseNames(), "\t"))
	for _, profile := range r.Profiles {
		fmt.Fprint(columns, profile.Name)
		for _, c := range profile.Cases {
			fmt.Fprint(columns, "\t", c.Status)
			if c.Status == Fail {
				fmt.Fprintf(&reasons, "FAIL — %s, %s: %s%s\n", profile.Name, c.Name, c.Reason, reason(c.Reason).advice())
			}
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for _, agent := range r.Disabled {
		fmt.Fprintf(&reasons, "%s may still be disabled. Enable it, or run again with the same report file.\n", agent)
	}
	return fmt.Sprintf("%s\n%sLaunch checks: %s\n", &table, &reasons, r.Status)
}

// save replaces the file in one step, readable by its owner alone.
func (r Report) save(path string) error {
	content, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(path, append(content, '\n')); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// Withdraw takes an earlier run's results out of the report file, so that they cannot be read as
// those of a run that is then refused. It keeps the list of agents to enable again.
func Withdraw(path string) error {
	report, err := loadCheckpoint(path)
	// A report with a pending case is not green, and may be that of a live run.
	if err != nil || report.Profiles == nil || slices.ContainsFunc(report.Profiles, ProfileResult.unfinished) {
		return err
	}
	report.Status, report.Profiles = Error, []ProfileResult{}
	return report.save(path)
}

func (p ProfileResult) unfinished() bool {
	return slices.ContainsFunc(p.Cases, func(c CaseResult) bool { return c.Status == Pending })
}

// loadCheckpoint reads the report of an earlier run, if there is one.
func loadCheckpoint(path string) (report Report, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return report, fmt.Errorf("%s is not a plain file; name another for the report", path)
	}
	content, err := yamlfile.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(content)) == 0 {
		return report, nil
	} else if err != nil {
		return report, err
	}
	if json.Unmarshal(content, &report) != nil || report.Version != 1 || report.Profiles == nil {
		return report, fmt.Errorf("%s is not a launch report of this version, so it is not overwritten; name another file", path)
	}
	return report, nil
}
