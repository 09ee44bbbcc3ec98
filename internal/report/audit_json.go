package report

import (
	"navismoke/internal/record"
	"navismoke/internal/trace"
)

type jsonAudit struct {
	Version       int           `json:"version"`
	RunID         string        `json:"run_id"`
	Judge         string        `json:"judge"`
	Measured      bool          `json:"measured"`
	Scenarios     []jsonAudited `json:"scenarios"`
	NotAudited    []jsonLeftOut `json:"not_audited"`
	PasteProblems []string      `json:"paste_problems"`
	Untested      struct {
		Agents []string `json:"agents"`
		Tools  []string `json:"tools"`
	} `json:"untested"`
	IdleGlobs    []jsonGlob        `json:"idle_globs"`
	NamesFrom    record.NameSource `json:"names_from"`
	NamesNote    string            `json:"names_note"`
	LatestTraces int               `json:"latest_traces,omitempty"`
}

type jsonAudited struct {
	ID         string                     `json:"id"`
	Caught     []record.Breakage          `json:"caught"`
	Missed     []record.Breakage          `json:"missed"`
	NeedsModel []record.Breakage          `json:"needs_model,omitempty"`
	Errors     map[record.Breakage]string `json:"errors,omitempty"`
	Lines      []jsonLine                 `json:"lines,omitempty"`
}

type jsonLine struct {
	Key      string `json:"key"`
	Line     string `json:"line"`
	Replaces bool   `json:"replaces"`
}

type jsonLeftOut struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

type jsonGlob struct {
	ID   string `json:"id"`
	Glob string `json:"glob"`
}

// AuditJSON returns an audit for a program to read.
func AuditJSON(a record.Audit) []byte {
	breakages := func(trials []record.Trial) []record.Breakage {
		return mapped(trials, func(t record.Trial) record.Breakage { return t.Breakage })
	}
	doc := jsonAudit{
		Version: 1, RunID: a.RunID, Judge: a.Setup.Judge, Measured: a.Measured(), PasteProblems: list(a.PasteProblems),
		NamesFrom: a.Coverage.Source, NamesNote: coverageNote(a.Coverage), LatestTraces: a.Coverage.Latest,
		NotAudited: mapped(a.LeftOut, func(l record.LeftOut) jsonLeftOut { return jsonLeftOut{l.ID, l.Reason} }),
		IdleGlobs:  mapped(a.Coverage.Idle, func(g record.IdleGlob) jsonGlob { return jsonGlob{g.ID, g.Glob} }),
	}
	doc.Scenarios = mapped(a.Scenarios, func(s record.Audited) jsonAudited {
		reasons := map[record.Breakage]string{}
		for _, t := range s.With(record.Error) {
			reasons[t.Breakage] = t.Reason
		}
		return jsonAudited{
			ID: s.ID, Caught: breakages(s.With(record.Fail)), Missed: breakages(s.With(record.Pass)),
			NeedsModel: breakages(fixedTrials(s, false)), Errors: reasons,
			Lines: mapped(s.Fixes, func(f record.Fix) jsonLine { return jsonLine(f) }),
		}
	})
	name := func(u trace.Use) string { return u.Name }
	doc.Untested.Agents, doc.Untested.Tools = mapped(a.Coverage.Agents, name), mapped(a.Coverage.Tools, name)
	return encoded(doc)
}

// mapped never returns nil, which would encode as null.
func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
