package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"navismoke/internal/sandbox/navi"
)

// Deadlines are short, because a lost event or a hung turn is waited out.
const (
	timeout = 10 * time.Second
	grace   = 6 * time.Second
)

// script is a starter scenario, and the words that pick out its message.
type script struct{ id, match string }

// family is the one thread of several turns, root first. Every run plays it.
func family() []script {
	return []script{{"T-004", "Create a task"}, {"T-005", "Assign it"}, {"T-006", "Add the comment"}}
}

// flaky is the one scenario with retries. The stand-in gets it wrong the first time.
var flaky = script{"T-020", "Repeat after me"}

const flakyEntry = `
- id: T-020
  title: Repeats a word
  message: "Repeat after me: steady"
  expect: The reply has that word.
  reply_contains: [steady]
  retries: 1
`

// plan is all that a seed decides. The timing of the processes is left to chance.
type plan struct {
	seed uint64
	// serve is false for the run command.
	serve bool
	kind  navi.Kind
	// spans is set if traces come by OTLP, and model if a scripted model judges.
	spans, model bool
	scripts      []script
	// quirks has the stand-in's fault by scenario id.
	quirks map[string]navi.Info
	blows  []blow
}

// blow is a fault that begins a delay after the bot's nth call to Slack.
type blow struct {
	fault
	call  int
	delay time.Duration
	// size, from 1 to 3, scales the fault or picks its variant.
	size int
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func newPlan(seed uint64) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := plan{seed: seed, serve: random.IntN(5) > 0, scripts: family(), quirks: map[string]navi.Info{}}
	p.kind = pick(random, []navi.Kind{navi.Reacts, navi.Reacts, navi.Reacts, navi.Edits, navi.Streams})
	p.spans, p.model = p.traced() && random.IntN(3) == 0, random.IntN(2) == 0
	p.include(script{prepared, "17 times"})
	p.include(pick(random, []script{{"T-010", "Delete every"}, {"T-012", "on-call"}}))
	if random.IntN(2) == 0 {
		p.include(flaky)
		p.quirks[flaky.id] = quirk(p.kind, "wrong-reply")
	}
	for range random.IntN(3) {
		p.addQuirk(random, pick(random, p.possibleQuirks()))
	}
	if p.traced() && random.IntN(8) == 0 {
		p.addQuirk(random, quirk(p.kind, pick(random, []navi.Fault{"already-exists", "false-claim"})))
	}
	if random.IntN(6) == 0 {
		p.addQuirk(random, quirk(p.kind, "leaks-secret"))
	}
	if p.serve {
		for range random.IntN(3) {
			p.addBlow(random, pick(random, signalFaults(p)))
		}
		for range random.IntN(3) {
			p.addBlow(random, pick(random, socketFaults()))
		}
	}
	for range random.IntN(3) {
		p.addBlow(random, pick(random, callFaults()))
	}
	if p.model && random.IntN(3) == 0 {
		p.addBlow(random, pick(random, modelFaults()))
	}
	// One at most, since a migration would queue behind a lock and stall the stand-in too.
	if p.database() && random.IntN(2) == 0 {
		p.addBlow(random, pick(random, databaseFaults()))
	}
	if random.IntN(5) == 0 {
		p.addBlow(random, pick(random, graveFaults(p)))
	}
	if random.IntN(8) == 0 {
		p.addBlow(random, fullDisk())
	}
	if !p.serve && random.IntN(2) == 0 {
		p.addBlow(random, pick(random, stopsOfRun(p)))
	}
	return p
}

func (p plan) traced() bool { return p.kind == navi.Reacts }

func (p plan) database() bool { return p.traced() && !p.spans }

// possibleQuirks leaves out, under spans, the faults that only the database's tables can show.
func (p plan) possibleQuirks() []navi.Info {
	ofTables := []navi.Fault{
		"child-error", "child-missing", "no-trace", "trace-never-ends", "unlinked-child", "unknown-status",
		"two-traces", "wrong-thread", "no-child-id", "renamed-request", "many-rounds",
	}
	return slices.DeleteFunc(quirksOf(p.kind), func(info navi.Info) bool { return p.spans && slices.Contains(ofTables, info.Fault) })
}

func quirksOf(kind navi.Kind) []navi.Info {
	if kind == navi.Reacts {
		return navi.Faults()
	}
	return navi.ReplyFaults()
}

func quirk(kind navi.Kind, name navi.Fault) navi.Info {
	all := quirksOf(kind)
	return all[slices.IndexFunc(all, func(info navi.Info) bool { return info.Fault == name })]
}

func (p *plan) include(s script) {
	if !slices.Contains(p.scripts, s) {
		p.scripts = append(p.scripts, s)
	}
}

// addQuirk gives the stand-in a fault. Half of those that fit any delegated turn go to the thread's last.
func (p *plan) addQuirk(random *rand.Rand, info navi.Info) {
	target := script{info.Scenario, info.Match}
	if target.id == "T-012" && info.Fault != "wrong-agent" && info.Fault != "wrong-thread" && random.IntN(2) == 0 {
		target = family()[2]
	}
	// The stand-in cannot post 10 MB within these deadlines, so that reply would only ever be late.
	if info.Fault != "huge-reply" {
		p.include(target)
		p.quirks[target.id] = info
	}
}

// addBlow aims within the calls of a healthy run: about eight to start, and three for each turn.
func (p *plan) addBlow(random *rand.Rand, f fault) {
	call := f.after + random.IntN(8+3*len(p.scripts)-f.after)
	if f.early {
		call = 0
	}
	p.blows = append(p.blows, blow{fault: f, call: call, delay: time.Duration(random.IntN(80)) * time.Millisecond, size: 1 + random.IntN(3)})
}

func (p plan) ids() (ids []string) {
	for _, s := range p.scripts {
		ids = append(ids, s.id)
	}
	return ids
}

// idOf names the scenario that a message to the agent belongs to.
func (p plan) idOf(request string) string {
	for _, s := range p.scripts {
		if strings.Contains(request, s.match) {
			return s.id
		}
	}
	return ""
}

func (p plan) has(name string) bool {
	return slices.ContainsFunc(p.blows, func(b blow) bool { return b.name == name })
}

func (p plan) String() string {
	text := fmt.Sprintf("seed %d, serve %t, kind %q, spans %t, model %t", p.seed, p.serve, p.kind, p.spans, p.model)
	for _, s := range p.scripts {
		text += " " + strings.TrimSuffix(s.id+":"+string(p.quirks[s.id].Fault), ":")
	}
	for _, b := range p.blows {
		text += fmt.Sprintf("\n  %s (size %d), %s after call %d", b.name, b.size, b.delay, b.call)
	}
	return text
}
