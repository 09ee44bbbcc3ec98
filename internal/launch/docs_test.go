package launch

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

func TestDocumentedReportLoads(t *testing.T) {
	decoder := json.NewDecoder(strings.NewReader(manual.Example(t, "../../docs/launch-checks.md", "json", "profiles")))
	decoder.DisallowUnknownFields()
	var report Report
	if err := decoder.Decode(&report); err != nil {
		t.Fatal(err)
	}
	if c := report.Profiles[0].Cases[0]; report.Version != newReport(nil).Version || c.Status != Fail || !slices.Contains(caseNames(), c.Name) {
		t.Errorf("the example is no report of ours: %+v", report)
	}
}
