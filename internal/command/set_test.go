package command

import (
	"strings"
	"testing"
	"time"
)

func TestASetRunsOnlyItsOwnPrograms(t *testing.T) {
	set := Set{Timeout: time.Minute, Programs: map[string][]string{
		"say":  {"/bin/sh", "-c", `printf '[%s]' "$@"; exit 1`, "say"},
		"gone": {"./no-such-program"},
		"dies": {"/bin/sh", "-c", "kill -9 $$"},
	}}
	for want, argv := range map[string][]string{
		"exited with 1: [a b][$(id); c]": {"say", "a b", "$(id); c"},
		"was not run":                    {"/bin/true"},
		"could not be run":               {"gone"},
		"was ended by a signal":          {"dies"},
	} {
		if ran := set.Run(t.Context(), argv); ran.Succeeded() || !strings.Contains(ran.String(), want) {
			t.Errorf("%q: %s, want %s", argv, ran, want)
		}
	}
}

func TestAValueIsTheWholeOfStandardOutputAndNothingElse(t *testing.T) {
	set := Set{Timeout: time.Minute, Programs: map[string][]string{"sh": {"/bin/sh", "-c"}}}
	ran := set.Run(t.Context(), []string{"sh", "echo deprecated >&2; echo SBX-7"})
	if ran.Stdout != "SBX-7\n" || !strings.Contains(ran.Output, "deprecated") {
		t.Errorf("got %+v", ran)
	}
	if ran := set.Run(t.Context(), []string{"sh", "printf %70000s x"}); !ran.Succeeded() || ran.Stdout != "" {
		t.Errorf("%d bytes of an output that was cut are a value", len(ran.Stdout))
	}
}
