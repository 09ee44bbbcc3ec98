// Package claims asks a model about a turn, and believes only what code can verify in its answer.
//
// Before the send, [Asker.Draw] turns a scenario's prose into yes-or-no claims. After the turn,
// [Asker.Apply] asks at most two questions. One shows only the calls: it decides the claims about
// actions, and rules on each call that the scenario does not account for. The other shows the reply
// too: it decides the claims about the reply, and the standing checks that need language.
package claims

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"navismoke/judge/internal/assess"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"navismoke/internal/record"
)

// Model answers one question with JSON text that should fit schema. A refusal
// or a cut-off answer is an error, returned with the tokens that it cost.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema json.RawMessage) (string, record.Tokens, error)
}

// Asker puts questions to one model. It is safe for concurrent use.
type Asker struct {
	Model                Model
	ModelName, AgentName string
	// Timeout bounds one question, retries and repair included.
	Timeout time.Duration
	// Votes is how many times the model must agree to a pass.
	Votes int
	// CacheDir is the folder that keeps claims between runs. Empty keeps none.
	CacheDir string
	Mask     func(string) string

	cache claimCache
}

// question keeps our instructions apart from the data, which is JSON and so escaped.
// Mask each text before it is encoded: escapes hide a secret, and a mask could span two fields.
type question struct{ instructions, data, schema string }

func newQuestion[T any](instructions string, data T, schema string) question {
	encoded, _ := json.Marshal(data) // Only strings, and structs and slices of them.
	return question{instructions: instructions, data: string(encoded), schema: schema}
}

// ask returns an answer that fits the schema and that verify accepts. It allows
// one repair, and both attempts share the timeout.
func ask[T any](ctx context.Context, k *Asker, q question, verify func(T) error) (answer T, spent record.Tokens, err error) {
	limited, cancel := context.WithTimeout(ctx, k.Timeout)
	defer cancel()
	// Some servers enforce a schema without showing it to the model.
	instructions := q.instructions + dataPrompt + q.schema
	data := "<data>\n" + q.data + "\n</data>"
	repair := ""
	for range 2 {
		var text string
		var tokens record.Tokens
		text, tokens, err = k.Model.Ask(limited, instructions, data+repair, json.RawMessage(q.schema))
		spent = spent.Plus(tokens)
		if err == nil {
			if answer, err = decode(text, q.schema, verify); err == nil {
				return answer, spent, nil
			}
			problem, _ := json.Marshal(assess.Brief(err.Error()))
			repair = fmt.Sprintf(repairPrompt, problem)
		}
		if limited.Err() != nil {
			break
		}
	}
	if limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no usable answer within judge.timeout (%s): %w", k.Timeout, err)
	}
	return answer, spent, err
}

func decode[T any](text, schema string, verify func(T) error) (answer T, err error) {
	value, err := parseAnswer(text)
	if err != nil {
		return answer, err
	}
	compiled, err := compile(schema)
	if err != nil {
		return answer, err
	}
	if err := compiled.Validate(value); err != nil {
		_, problems, _ := strings.Cut(err.Error(), "\n") // The first line only names the schema.
		return answer, fmt.Errorf("the answer does not fit the schema: %s", assess.Brief(problems))
	}
	validated, _ := json.Marshal(value) // It came from JSON.
	if err := json.Unmarshal(validated, &answer); err != nil {
		return answer, fmt.Errorf("read the answer: %w", err)
	}
	return answer, verify(answer)
}

func compile(schema string) (*jsonschema.Schema, error) {
	const name = "urn:answer"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}
