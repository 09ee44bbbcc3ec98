package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"sync"

	"navismoke/internal/record"
	"navismoke/internal/text/inert"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })

	// inWords spares the page an emoji font, which the reader's machine may lack.
	inWords = strings.NewReplacer("✅", "✓ succeeded", "❌", "✗ failed", "🚫", "⊘ cancelled")
)

type page struct {
	Style                  template.CSS
	StyleHash              string
	Status                 record.Status
	Agent                  string
	Score, Verdict, Origin string
	About                  []fact
	Summary                record.Summary
	Failed                 int // without the known failures
	Leads                  []lead
	Timeline               timeline
	Cards                  []card
	Lists                  []pageList
}

type pageList struct {
	Title string
	Items []string
}

// card is one scenario on the page.
type card struct {
	Anchor, ID, Title, Status string
	Open, New                 bool
	Gist, Attempts, Took      string
	Link, TraceID, TraceLink  string
	Recent                    []record.Status
	Facts                     []fact
	Layers                    []layer
	Claims                    []claim
	Tree                      *branch
}

// layer is one of the things that must agree. Its State is empty unless it
// failed or the whole turn passed: a layer may have gone unjudged.
type layer struct {
	Name, Text string
	State      record.Status
}

// ChannelHTML is [HTML] without the text of any DM.
func ChannelHTML(run *record.Run) []byte { return HTML(withoutDMs(run)) }

// HTML returns the report as one page that loads nothing and runs no script.
func HTML(run *record.Run) []byte {
	style := inert.Plain(pageStyle)
	hash := sha256.Sum256([]byte(style))
	p := page{
		Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(hash[:]),
		Agent:  run.Setup.AgentName(),
		Status: run.Status(), Score: score(run), Verdict: verdict(run), Origin: joined(" · ", run.Request.Label, run.Setup.Environment),
		About: nonEmpty(
			fact{"run", run.ID},
			fact{"started", moment(cmp.Or(run.StartedAt, run.QueuedAt))},
			fact{"took", measured(run.Duration())},
			fact{"judge", withDetails(run.Setup.Judge, cost(run))},
		),
		Summary: run.Summary(), Failed: len(unexcused(run)), Leads: leads(run), Timeline: timelineOf(run),
	}
	for i, s := range scenarioReports(run) {
		p.Cards = append(p.Cards, cardOf(s, i))
	}
	order := []string{"fail", "error", "pending", "known", "skip", "pass"}
	slices.SortStableFunc(p.Cards, func(a, b card) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	findings, cleanup, notes := closingRemarks(run)
	notes.items = notesOfFile(run)
	for _, list := range []remarks{retried(run), changes(run), uncheckedClaims(run), findings, cleanup, notes} {
		if len(list.items) > 0 {
			p.Lists = append(p.Lists, pageList{list.title, list.items})
		}
	}
	var out bytes.Buffer
	_ = pageTemplate().Execute(&out, p) // the template is fixed, and a Buffer takes every write
	return []byte(inert.Plain(out.String()))
}

func anchor(result int) string { return fmt.Sprintf("s%d", result+1) }

func cardOf(s scenarioReport, i int) card {
	e, v := s.Evidence, s.Verdict
	c := card{
		Anchor: anchor(i), ID: s.Scenario.ID, Title: s.Scenario.Title, Status: string(shownStatus(s.Turn)),
		Open: shownStatus(s.Turn) == record.Fail || v.Status == record.Error, New: s.Change.New,
		Gist:     joined("; ", cmp.Or(knownReason(s.Turn), v.Diverged, v.Why), s.Change.Again, s.MarkNote),
		Attempts: attempts(s.Result), Took: measured(s.Took()),
		Link: s.ThreadLink, TraceID: s.TraceID, TraceLink: s.TraceLink, Recent: s.Change.Recent,
		Claims: claims(s.Turn), Tree: branches(e.Tree),
	}
	shownAbove := []string{"reaction", "routing", "took", "reason", "showed", "known", "mark", "verify"}
	if !s.Known() {
		shownAbove = append(shownAbove, "diverged")
	}
	c.Facts = slices.DeleteFunc(factsOf(s), func(f fact) bool { return slices.Contains(shownAbove, f.Label) })
	if e.TS == "" {
		return c
	}
	trace := missingTrace(e)
	if c.Tree != nil {
		trace = c.Tree.Status + ", " + c.Tree.Facts + "\nrouting: " + routing(e)
	}
	replyState := layerState(v, record.LayerReply)
	if e.ByReply { // The reply is also how the turn ends.
		replyState = cmp.Or(replyState, layerState(v, record.LayerReaction))
	} else {
		c.Layers = []layer{{"Reaction", inWords.Replace(plainReaction(e)), layerState(v, record.LayerReaction)}}
	}
	c.Layers = append(c.Layers, layer{"Reply", reply(e), replyState})
	if !e.Untraced {
		c.Layers = append(c.Layers, layer{"Trace", trace, cmp.Or(layerState(v, record.LayerTrace), layerState(v, record.LayerRouting))})
	}
	if ran := cmp.Or(e.Verify, s.Verified); ran != nil {
		c.Layers = append(c.Layers, layer{"Verify", commandResult(ran), layerState(v, record.LayerVerify)})
	}
	return c
}

func layerState(v record.Verdict, l record.Layer) record.Status {
	if v.Status == record.Pass || slices.Contains(v.Layers(), l) {
		return v.Status
	}
	return ""
}
