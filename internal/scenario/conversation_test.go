package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const story = `- {id: A, title: t, message: "Delete {setup} for {run_id}", setup: [seed, "{run_id}"], ends: approval}
- {id: B, title: t, in_thread_of: A, press: Approve, as: Intern, ends: Silent}
- {id: C, title: t, in_thread_of: B, press: Approve, wait_for: "{setup} is gone"}
- {id: D, title: t, message: m, via: dm_thread, as: intern, ends: silent}
- {id: E, title: t, message: m, in_thread_of: D, reply_contains: [a]}
`

func TestAWholeConversationLoads(t *testing.T) {
	file := load(t, story, starterSchema(t))
	plan, err := file.Plan(Selection{}, Settings{}, time.Now())
	if err != nil || len(file.Warnings) > 0 {
		t.Fatal(err, file.Warnings)
	}
	at := func(i int) Scenario { return plan.Steps[i].Scenario }
	values := map[string]string{SetupValue: "SBX-1", RunIDValue: "r7"}
	for what, holds := range map[string]bool{
		"the run's values are needed": slices.Equal(at(0).Needs, []string{RunIDValue, SetupValue}),
		"and are filled in":           at(0).Fill(values).Message == "Delete SBX-1 for r7",
		"wait_for too":                slices.Equal(at(2).Fill(values).Checks(), []string{"waits for: SBX-1 is gone"}),
		"the setup is a command":      slices.Equal(plan.Commands(), []string{"seed"}),
		"the intern presses":          at(1).Press == "Approve" && at(1).As == "intern" && at(1).Silent(),
		"and only that turn":          at(2).As == "",
		"a DM stays its person's":     at(4).InDM && at(4).DMThread && at(4).As == "intern" && at(4).NoMention,
	} {
		if !holds {
			t.Errorf("not so: %s\n%+v", what, plan.Steps)
		}
	}
}

func TestVarsCalledRunIDOrSetupStayVars(t *testing.T) {
	settings := Settings{Vars: map[string]string{"run_id": "7", "setup": "x"}}
	plan, err := load(t, head+`  message: "{run_id} {setup}"`, "").Plan(Selection{}, settings, time.Now())
	if err != nil || plan.Steps[0].Scenario.Message != "7 x" {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := load(t, story, "").Plan(Selection{}, settings, time.Now()); err == nil {
		t.Error("{setup} has two meanings, and was not refused")
	}
}

func TestAConversationThatCannotBePlayedIsRefused(t *testing.T) {
	const child = "- id: B\n  title: t\n  in_thread_of: A\n"
	for text, want := range map[string]string{
		head + "  press: OK\n":                                                      "add in_thread_of",
		sound + child + "  press: OK\n  message: m\n":                               "a press sends no message",
		sound + child:                                                               "has no message",
		sound + "  ends: [silent, success]\n":                                       "beside another ending",
		sound + "  ends: silent\n  wait_for: done\n":                                "wait_for is about an answer",
		sound + "  ends: silent\n  writes: [create]\n":                              "forbids all",
		sound + "  via: dm\n" + child + "  message: m\n  as: intern\n":              "only one person",
		sound + "  setup: [seed, '{setup}']\n":                                      "no setup has run",
		head + "  message: '{setup}'\n" + child + "  message: m\n  setup: [seed]\n": "no setup has run",
		sound + "  setup: [seed, '{key}']\n  reply_matches: ['(?P<key>a+)']\n":      "has no value until",
	} {
		wantOneProblem(t, text, starterSchema(t), want)
	}
}

func TestFilesComeFromTheScenariosFolderAlone(t *testing.T) {
	outside := write(t, sound, "")
	for files, want := range map[string]string{
		"a.csv":                   "",
		"[a.csv, half]":           "",
		"gone.csv":                "no such file",
		"../s.yaml":               "give a path inside",
		outside:                   "give a path inside",
		"link":                    "give a path inside",
		".":                       "no ordinary file",
		"empty":                   "it is empty",
		"[half, half, a.csv]":     "20 MB in all",
		"[a,b,c,d,e,f,g,h,i,j,k]": "a message takes 10",
	} {
		path := write(t, sound+"  files: "+files+"\n", starterSchema(t))
		in := func(name string) string { return filepath.Join(filepath.Dir(path), name) }
		for _, err := range []error{
			os.WriteFile(in("a.csv"), []byte("391"), 0o600), os.WriteFile(in("empty"), nil, 0o600),
			os.WriteFile(in("half"), nil, 0o600), os.Truncate(in("half"), maxFileBytes/2), os.Symlink(outside, in("link")),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		file, err := Load(path)
		if want != "" {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:5") {
				t.Errorf("%s: got %v, want %q", files, err, want)
			}
		} else if err != nil {
			t.Errorf("%s: %v", files, err)
		} else if contents, err := file.Scenarios[0].ReadFiles(); err != nil || string(contents[0]) != "391" {
			t.Errorf("%s was not read: %v", files, err)
		}
	}
	if _, err := Parse("sent.yaml", []byte(sound+"  files: [a.csv]\n")); err == nil {
		t.Error("a file that was sent to the bot may name files on the bot's disk")
	}
}
