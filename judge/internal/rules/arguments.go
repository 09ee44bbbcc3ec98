package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/scenario"
	"navismoke/internal/text/match"
)

// fit says whether a call is what an entry of tools or writes asks for. The zero fit means that it is.
type fit struct {
	// differs says what the call has instead.
	differs string
	// unknown says why we cannot tell. It means nothing if differs is set.
	unknown string
}

// fitEntry compares a call with an entry's args and result. An attempt has no result to compare.
func (a *checker) fitEntry(call evidence.ToolCall, entry scenario.ToolCheck) fit {
	arguments := a.fitArguments(call, entry.Args)
	if a.isAttempt(call) {
		return arguments
	}
	result := a.fitResult(call, entry.Result)
	return fit{differs: cmp.Or(arguments.differs, result.differs), unknown: cmp.Or(arguments.unknown, result.unknown)}
}

const noArguments = "the trace has no arguments for it; set trace.arguments_column, or have the agent's spans record arguments"

func (a *checker) fitArguments(call evidence.ToolCall, want map[string]string) fit {
	if len(want) == 0 {
		return fit{}
	}
	if strings.TrimSpace(call.Arguments) == "" {
		return fit{unknown: noArguments}
	}
	hidden := fit{unknown: "its arguments were cut or masked"}
	arguments, isJSON := decodeJSON(call.Arguments)
	redacted := redaction.MatchString(call.Arguments)
	switch {
	case !isJSON && redacted:
		return hidden
	case !isJSON:
		return fit{unknown: "its arguments are not whole JSON"}
	}
	for _, path := range slices.Sorted(maps.Keys(want)) {
		value, found := lookUp(arguments, path)
		wanted := match.Unmark(want[path])
		switch {
		case found && equalValue(value, wanted) && !redaction.MatchString(wanted):
		case redacted:
			return hidden
		case found:
			return fit{differs: fmt.Sprintf("%s is %s", path, a.Quote(encodeJSON(value)))}
		default:
			return fit{differs: fmt.Sprintf("there is no %s in %s", path, a.Quote(call.Arguments))}
		}
	}
	return fit{}
}

// lookUp follows a dotted path through objects, lists and JSON that is held in
// a string. A key may itself hold dots.
func lookUp(value any, path string) (any, bool) {
	switch value := value.(type) {
	case string:
		if inner, ok := decodeJSON(value); ok {
			return lookUp(inner, path)
		}
	case []any:
		first, rest, deeper := strings.Cut(path, ".")
		if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(value) {
			if deeper {
				return lookUp(value[i], rest)
			}
			return value[i], true
		}
	case map[string]any:
		if inner, ok := value[path]; ok {
			return inner, true
		}
		for i, r := range path {
			if r == '.' {
				if inner, ok := lookUp(value[path[:i]], path[i+1:]); ok {
					return inner, true
				}
			}
		}
	}
	return nil, false
}

// equalValue compares a text exactly, and anything else by its value.
func equalValue(value any, want string) bool {
	switch value := value.(type) {
	case string:
		return value == want
	case bool:
		return strings.EqualFold(strconv.FormatBool(value), want)
	case json.Number:
		const bits = 512 // A float64 would take two long ids for the same.
		x, _, errX := big.ParseFloat(value.String(), 10, bits, big.ToNearestEven)
		y, _, errY := big.ParseFloat(want, 10, bits, big.ToNearestEven)
		return errX == nil && errY == nil && x.Cmp(y) == 0
	}
	wanted, ok := decodeJSON(want)
	return ok && reflect.DeepEqual(value, wanted)
}

func (a *checker) fitResult(call evidence.ToolCall, want string) fit {
	if want == "" {
		return fit{}
	}
	result := searchable(call.Preview, keyEnd.MatchString(want))
	partial := call.Partial || strings.HasSuffix(call.Preview, evidence.CutMark)
	if partial {
		// Put a rare letter at each cut, so that half a word cannot match as a whole one.
		const missing = "ᛞ"
		result = redaction.ReplaceAllString(result, missing) + missing
	}
	switch {
	case match.Contains(spaceAfterKeys(result), spaceAfterKeys(want)):
		return fit{}
	case strings.TrimSpace(call.Preview) == "":
		return fit{unknown: "the trace has no result for it"}
	case partial:
		return fit{unknown: "the trace has only a part of its result"}
	}
	return fit{differs: fmt.Sprintf("the result is %q", a.Quote(call.Preview))}
}

var (
	// keyEnd matches the end of a key, as in "created": true.
	keyEnd = regexp.MustCompile(`(["'])\s*:\s*`)
	// keyOrString matches a key of JSON or of a Python dict with the mark before it, or else a JSON string.
	keyOrString = regexp.MustCompile(`[{,]\s*(?:"(?:[^"\\]|\\.)*"|'[^'"]*')\s*:|"(?:[^"\\]|\\.)*"?`)
)

func spaceAfterKeys(text string) string { return keyEnd.ReplaceAllString(text, "$1: ") }

// searchable undoes the escapes in a JSON result, which may be cut short. Unless withKeys
// is set it drops the keys, so that "created" is not found in {"created": false}.
func searchable(result string, withKeys bool) string {
	if strings.IndexAny(strings.TrimSpace(result), `{["`) != 0 {
		return result
	}
	return keyOrString.ReplaceAllStringFunc(result, func(token string) string {
		var text string
		switch isKey := token[0] != '"'; {
		case isKey && !withKeys:
			return gap
		case json.Unmarshal([]byte(token), &text) == nil:
			return `"` + searchable(text, withKeys) + `"`
		case json.Unmarshal([]byte(token+`"`), &text) == nil:
			return `"` + searchable(text, withKeys)
		}
		return token
	})
}

func decodeJSON(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
	return value, ok
}

func encodeJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return text.String()
}
