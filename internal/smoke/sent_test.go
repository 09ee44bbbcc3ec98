package smoke

import (
	"strings"
	"testing"

	"navismoke/internal/record"
)

func sending(yaml string) record.Request { return record.Request{File: record.NewSentFile(yaml)} }

func TestASentFileServesItsRunAfterARestartAndItsRerun(t *testing.T) {
	w := newWorld(t)
	w.verdicts = map[string]record.Verdict{"C": {Status: record.Fail}}
	q := w.restart()
	id := w.submit(q, sending("- {id: C, title: C, message: c, expect: x}"), "").RunID
	if other := w.submit(q, sending("- {id: D, title: D, message: d, expect: x}"), ""); other.Admission != Accepted {
		t.Errorf("another file joined the run: %+v", other)
	}
	q = w.restart()
	w.workUntilEmpty(q)
	w.submit(q, w.want(q, id, record.Reported, record.Fail, "").Again("U1"), "")
	w.submit(q, record.Request{}, "")
	w.workUntilEmpty(q)
	w.wantOutside("CDCAB", 4)
}

func TestASentFileWithASecretIsRunButNotKept(t *testing.T) {
	w := newWorld(t)
	w.Mask = strings.NewReplacer("hunter2", "[secret]").Replace
	request := sending("- {id: A, title: A, message: a, reply_excludes: [hunter2]}")
	q := w.restart()
	id := w.submit(q, request, "first").RunID
	w.workUntilEmpty(q)
	if run := w.want(q, id, record.Reported, record.Pass, ""); run.Request.File.Text != "" {
		t.Errorf("the history has %q", run.Request.File.Text)
	}
	if again := w.submit(q, request, "first"); again.RunID != id || again.Differs {
		t.Errorf("the same request again gives %+v", again)
	}
	id = w.submit(q, request, "").RunID
	q = w.restart()
	w.workUntilEmpty(q)
	w.want(q, id, record.Refused, record.Error, "send it again")
	w.wantOutside("A", 1)
}

func TestASentFileCannotUploadTheBotsFiles(t *testing.T) {
	w := newWorld(t)
	err := w.restart().Check(sending("- {id: A, title: A, message: a, expect: x, files: [sent_test.go]}"))
	if err == nil || !strings.Contains(err.Error(), "files") {
		t.Errorf("got %v", err)
	}
}
