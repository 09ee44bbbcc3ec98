package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

const suiteName = "navi-smoke"

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// junitCase has no system-out, where some CI systems take text for the path of a file to publish.
type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML, with one test case for each scenario. A
// run that is not a pass, though no scenario failed or errored, gets one more
// case with an error, because CI systems show skips as green.
func JUnit(run *record.Run) []byte {
	sum := run.Summary()
	failed := sum.Failed - sum.Known
	suite := junitSuite{
		junitTotals: junitTotals{suiteName, sum.Total, failed, sum.Errored, seconds(run.Duration())},
		Skipped:     sum.Total - sum.Passed - failed - sum.Errored,
		Timestamp:   cmp.Or(run.StartedAt, run.QueuedAt).UTC().Format("2006-01-02T15:04:05"),
		Properties: []junitProperty{
			{"run_id", oneLine(run.ID)}, {"label", oneLine(run.Request.Label)}, {"environment", oneLine(run.Setup.Environment)},
			{"judge", oneLine(run.Setup.Judge)}, {"verdict", oneLine(verdict(run))},
		},
	}
	for _, note := range run.Notes {
		suite.Properties = append(suite.Properties, junitProperty{"note", oneLine(note)})
	}
	for _, claim := range uncheckedClaims(run).items {
		suite.Properties = append(suite.Properties, junitProperty{"not_checked", oneLine(claim)})
	}
	for _, text := range retried(run).items {
		suite.Properties = append(suite.Properties, junitProperty{"retried", oneLine(text)})
	}
	all := scenarioReports(run)
	for _, text := range linesOfPasses(all).items {
		suite.Properties = append(suite.Properties, junitProperty{"paste", oneLine(text)})
	}
	for _, s := range all {
		if s.Verdict.Status == record.Pass && s.MarkNote != "" {
			suite.Properties = append(suite.Properties, junitProperty{"note", oneLine(s.Scenario.ID + " — " + s.MarkNote)})
		}
		suite.Cases = append(suite.Cases, testCase(s))
	}
	if run.Status() != record.Pass && failed+sum.Errored == 0 {
		suite.Tests, suite.Errors = suite.Tests+1, 1
		suite.Cases = append(suite.Cases, junitCase{
			Name: "the run is complete", Class: suiteName, Time: seconds(0),
			Error: &junitProblem{Message: oneLine(verdict(run)), Type: "incomplete", Text: oneLine(verdict(run))},
		})
	}
	data, _ := xml.MarshalIndent(junitReport{junitTotals: suite.junitTotals, Suite: suite}, "", "  ") // strings and integers always encode
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data)
}

func testCase(s scenarioReport) junitCase {
	v := s.Verdict
	c := junitCase{Name: inert.Line(s.Scenario.ID+": "+s.Scenario.Title, terminalText), Class: suiteName, Time: seconds(s.Took())}
	message := inert.Line(withDetails(cmp.Or(v.Diverged, status(v)), attempts(s.Result), s.MarkNote), terminalText)
	switch shownStatus(s.Turn) {
	case record.Pass:
	case known:
		c.Skipped = &junitProblem{Message: inert.Line("known failure: "+s.Scenario.KnownFailure, terminalText), Text: explanation(s)}
	case record.Fail:
		c.Failure = &junitProblem{message, faultClass(v), explanation(s)}
	case record.Error:
		c.Error = &junitProblem{message, "could not test", explanation(s)}
	default:
		c.Skipped = &junitProblem{Message: message}
	}
	return c
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", max(d, 0).Seconds()) }
