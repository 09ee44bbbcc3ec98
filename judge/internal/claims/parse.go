package claims

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"navismoke/judge/internal/assess"
)

var (
	endOfThinking = regexp.MustCompile(`(?i)</(think|thinking|thought|reasoning)>|\[/think\]`)
	thinking      = regexp.MustCompile(`(?i)^(<(think|thinking|thought|reasoning)>|\[think\])`)
	// fenced is a code fence around an object, with no brace outside it.
	fenced = regexp.MustCompile("(?s)^[^{}]*?```[a-zA-Z]*\\s*(\\{.*\\})\\s*```[^{}]*$")
)

// maxThinkingEnds bounds the search for the answer in a text that repeats the closing tag.
const maxThinkingEnds = 20

// parseAnswer returns the one JSON value in a model's answer, which may follow a block of
// thinking and stand in a code fence. Keys and enum values come back in lower case.
func parseAnswer(text string) (any, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	starts := []int{0}
	// Some servers leave out the opening tag. The thinking may quote a closing tag, so each is tried.
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "```") {
		for _, end := range endOfThinking.FindAllStringIndex(text, maxThinkingEnds) {
			starts = append(starts, end[1])
		}
	}
	if thinking.MatchString(text) {
		starts = starts[1:] // What stands inside the thinking is a draft.
	}
	for _, start := range starts {
		rest := text[start:]
		if m := fenced.FindStringSubmatchIndex(rest); m != nil && !endOfThinking.MatchString(rest[m[3]:]) {
			rest = rest[m[2]:m[3]]
		}
		if json.Valid([]byte(rest)) {
			return readValue(json.NewDecoder(strings.NewReader(rest)), "")
		}
	}
	return nil, errors.New("the answer is not one JSON value")
}

// readValue reads the value of key from valid JSON. It refuses a key that is given twice, of which encoding/json would keep the last.
func readValue(d *json.Decoder, key string) (any, error) {
	token, err := d.Token()
	if err != nil {
		return nil, fmt.Errorf("read the answer: %w", err)
	}
	switch token {
	case json.Delim('{'):
		return readObject(d)
	case json.Delim('['):
		items := []any{}
		for d.More() {
			item, err := readValue(d, key)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := d.Token()
		return items, err
	}
	if text, ok := token.(string); ok && slices.Contains([]string{"about", "ending", "fault", "kind", "type", "verdict"}, key) {
		return strings.ToLower(strings.TrimSpace(text)), nil
	}
	return token, nil
}

func readObject(d *json.Decoder) (any, error) {
	object := map[string]any{}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return nil, fmt.Errorf("read the answer: %w", err)
		}
		key := strings.ToLower(fmt.Sprint(token))
		if _, twice := object[key]; twice {
			return nil, fmt.Errorf("the answer gives the key %q twice", assess.Brief(key))
		}
		if object[key], err = readValue(d, key); err != nil {
			return nil, err
		}
	}
	_, err := d.Token()
	return object, err
}
