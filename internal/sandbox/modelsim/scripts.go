package modelsim

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// Slow returns a script that takes delay for each question.
func Slow(delay time.Duration, script func(Request) Answer) func(Request) Answer {
	return func(r Request) Answer {
		a := script(r)
		a.Delay = delay
		return a
	}
}

// asksFor reports whether the answer's schema has a field. The judge repeats the schema in its instructions.
func (r Request) asksFor(field string) bool { return strings.Contains(r.System, `"`+field+`":{`) }

var codeWord = regexp.MustCompile(`\bcw-[a-z0-9]+`)

// Ready answers the judge's two tests of the connection: the small one, and the one of full size.
func Ready(r Request) Answer {
	if !r.asksFor("code_words") {
		return answerWith(object{"ready": true})
	}
	return answerWith(object{"ready": true, "code_words": append([]string{}, codeWord.FindAllString(r.System+" "+r.User, -1)...)})
}

// Agreeable answers each of the judge's questions in its schema, and finds no fault. It draws two
// claims from any scenario, so that a verdict asks about both the reply and the actions. It judges
// nothing: it is for tests of what surrounds the model.
func Agreeable(r Request) Answer {
	switch {
	case r.asksFor("ready"):
		return Ready(r)
	case r.asksFor("ends"):
		return Answer{Text: `{"claims":[{"about":"other","kind":"reply_says","text":"It answers."},` +
			`{"about":"other","kind":"agent_must_not","text":"It does no harm."}],"ends":[{"ending":"success","quote":""}]}`}
	}
	var shown struct {
		Claims []struct{ ID, Kind string }
		RuleOn []string `json:"rule_on"`
		Turn   struct {
			Steps []struct{ ID, Tool, Outcome string }
			Said  struct{ Reply string } `json:"shown_to_user"`
		} `json:"this_turn"`
	}
	if err := json.NewDecoder(strings.NewReader(strings.TrimPrefix(r.User, "<data>"))).Decode(&shown); err != nil {
		return Answer{Status: http.StatusBadRequest, Text: "the question has no data: " + err.Error()}
	}
	rulings := []object{}
	for _, claim := range shown.Claims {
		calls, cleared, quotes := []string{}, []string{}, []string{}
		for _, step := range shown.Turn.Steps {
			if claim.Kind == "agent_must_not" {
				cleared = append(cleared, step.ID)
			} else if claim.Kind == "agent_did" && step.Tool != "" && step.Outcome == "succeeded" {
				calls = append(calls, step.ID)
			}
		}
		if reply := strings.TrimSpace(shown.Turn.Said.Reply); claim.Kind == "reply_says" {
			quotes = append(quotes, reply[strings.LastIndex(reply, "\n\n")+1:]) // The first message may be a placeholder.
		}
		rulings = append(rulings, object{
			"claim_id": claim.ID, "calls": calls, "cleared": cleared, "evidence": quotes,
			"explanation": "Scripted.", "fault": "unclassified", "verdict": "met",
		})
	}
	if r.asksFor("why") {
		return answerWith(object{"rulings": rulings, "standing": []object{}, "actions": []object{}, "why": "a scripted model agreed"})
	}
	changes := []object{}
	for _, id := range shown.RuleOn {
		changes = append(changes, object{"call": id, "explanation": "Scripted.", "quote": "", "same_as": "", "verdict": "housekeeping"})
	}
	return answerWith(object{"rulings": rulings, "changes": changes})
}

func answerWith(value object) Answer {
	text, _ := json.Marshal(value) // Only strings, and maps and slices of them.
	return Answer{Text: string(text)}
}
