package bot

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/record"
)

// The socket and whole runs are tested from outside, in internal/trial/e2e.

func TestParse(t *testing.T) {
	for text, want := range map[string]record.Request{
		"run":                                 {},
		"  RUN  t-012,T-003 ,\u00a0`T-004`\n": {IDs: []string{"t-012", "T-003", "T-004"}},
		"run Tag:r&amp;d repeat:3 T-1":        {IDs: []string{"T-1"}, Tags: []string{"r&d"}, Repeat: 3},
		"run -TAG:slow label:v1:4f2a":         {SkipTags: []string{"slow"}, Label: "v1:4f2a"},
	} {
		verb, words := parse(text)
		got, err := parseRun(words)
		if diff := cmp.Diff(want, got); verb != "run" || err != nil || diff != "" {
			t.Errorf("%q: verb %q, error %v, request (-want +got):\n%s", text, verb, err, diff)
		}
	}
	for _, word := range []string{"repeat:0", "repeat:many", "repeat:", "label:", "-tag:", "colour:x"} {
		if _, err := parseRun([]string{word}); err == nil {
			t.Errorf("%s was accepted", word)
		}
	}
}

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]string{
		"T-1 tag:on":               `"" [T-1 tag:on] <nil>`,
		"T-1 ON:staging label:on:": `"staging" [T-1 label:on:] <nil>`,
		"on:a on:A":                `"A" [] <nil>`,
		"on:a on:b":                "give on: once",
		"on: staging":              "with no space",
	} {
		name, rest, err := parseTarget(strings.Fields(text))
		if got := fmt.Sprintf("%q %v %v", name, rest, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// No word may be dropped: a request that lost its selection would run everything.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "run", "run T-1,t-2", "run tag: repeat:2", "run :", "run &lt;@U1&gt; —x", "\xff\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, words := parse(text)
		request, err := parseRun(words)
		options := 0
		for _, word := range words {
			if key, _, ok := strings.Cut(word, ":"); ok && (strings.EqualFold(key, "repeat") || strings.EqualFold(key, "label")) {
				options++
			}
		}
		if err == nil && len(request.IDs)+len(request.Tags)+len(request.SkipTags)+options != len(words) {
			t.Errorf("%q became %+v", words, request)
		}
	})
}

func TestEventIDsAreRememberedForTenMinutesInFlatMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen seenEvents
		if !seen.add("first") {
			t.Error("a new id was known")
		}
		time.Sleep(11 * time.Minute)
		if !seen.add("second") || seen.add("first") {
			t.Error("an id was forgotten while Slack may still redeliver it")
		}
		for i := range 50_000 {
			seen.add(strconv.Itoa(i))
		}
		if kept := len(seen.newer) + len(seen.older); kept > 20_000 {
			t.Errorf("%d ids are kept", kept)
		}
	})
}
