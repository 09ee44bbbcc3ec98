package otlp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/protobuf/encoding/protowire"
)

// A body is measured before it is decoded. An empty span takes two bytes to
// send and hundreds to hold, and the JSON decoder has no limit on nesting.
const (
	maxItems = 1_000_000
	maxDepth = 100
)

var (
	errTooMany   = tooLarge(fmt.Sprintf("%d spans, attributes and values", maxItems))
	errTooDeep   = &problem{http.StatusBadRequest, fmt.Sprintf("the batch is nested more than %d levels deep", maxDepth)}
	errMalformed = errors.New("malformed")
)

func decode(body []byte, media string) (ptrace.Traces, error) {
	request := ptraceotlp.NewExportRequest()
	var err error
	unmarshal := request.UnmarshalProto
	if media == typeJSON {
		unmarshal, err = request.UnmarshalJSON, measureJSON(body)
	} else {
		err = measureProtobuf(body, "request", 0, new(int))
	}
	if err == nil {
		err = unmarshal(body)
	}
	return request.Traces(), err
}

// measureJSON counts the elements of all arrays, and the depth.
func measureJSON(body []byte) error {
	var open []byte
	items, inString := 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if open = append(open, c); len(open) > maxDepth {
				return errTooDeep
			}
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
			fallthrough
		case c == ',':
			if c == ']' || c == ',' && open[len(open)-1] == '[' {
				items++
			}
		}
	}
	if items > maxItems {
		return errTooMany
	}
	// The decoder would stop at the end of the first value, and lose a second batch in silence.
	if !json.Valid(body) {
		return errMalformed
	}
	return nil
}

// nested gives, for each message of OTLP, the fields that hold another message.
var nested = map[string]map[protowire.Number]string{
	"request":       {1: "resourceSpans"},
	"resourceSpans": {1: "resource", 2: "scopeSpans", 1000: "scopeSpans"},
	"resource":      {1: "keyValue", 3: "entity"},
	"entity":        {3: "text", 4: "text"},
	"scopeSpans":    {1: "scope", 2: "span"},
	"scope":         {3: "keyValue"},
	"span":          {9: "keyValue", 11: "event", 13: "link"},
	"event":         {3: "keyValue"},
	"link":          {4: "keyValue"},
	"keyValue":      {2: "value"},
	"value":         {5: "array", 6: "map"},
	"array":         {1: "value"},
	"map":           {1: "keyValue"},
}

// measureProtobuf adds the messages within one to items.
func measureProtobuf(body []byte, message string, depth int, items *int) error {
	switch *items++; {
	case *items > maxItems:
		return errTooMany
	case depth > maxDepth:
		return errTooDeep
	case message == "text":
		return nil
	}
	for len(body) > 0 {
		number, kind, size := protowire.ConsumeField(body)
		if size < 0 {
			return errMalformed
		}
		if inner := nested[message][number]; inner != "" && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(body)
			value, _ := protowire.ConsumeBytes(body[tag:])
			if err := measureProtobuf(value, inner, depth+1, items); err != nil {
				return err
			}
		}
		body = body[size:]
	}
	return nil
}
