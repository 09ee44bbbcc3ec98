package toolname

import (
	"slices"
	"testing"

	"navismoke/internal/text/match"
)

func TestTheVerbTellsAReadFromAWrite(t *testing.T) {
	for tool, want := range map[string]struct{ reads, writes bool }{
		"jira_create_issue":  {writes: true},
		"createIssue":        {writes: true},
		"JIRA.DELETE":        {writes: true},
		"get_deploy_status":  {reads: true},
		"confluence-search":  {reads: true},
		"update_search_view": {writes: true},
		"get_or_create_user": {writes: true},
		"mark_as_read":       {writes: true},
		"update_status":      {writes: true},
		"deploy_status":      {reads: true},
		"order_status":       {reads: true},
		"post_search":        {reads: true},
		"address_book":       {}, // "add" is only part of a word
		"weather":            {},
	} {
		if Reads(tool) != want.reads || Writes(tool) != want.writes {
			t.Errorf("%s: reads %t and writes %t, want %+v", tool, Reads(tool), Writes(tool), want)
		}
	}
}

func TestAGlobMatchesItsToolAndNoOther(t *testing.T) {
	others := []string{"jira_create_issue", "wiki_create_page", "jira_add_comment", "odd[name]*"}
	for tool, want := range map[string]string{
		"jira_add_comment":  "*comment*",
		"jira_create_issue": "jira_create_issue",
		"odd[name]*":        "odd?name??",
	} {
		glob := Glob(tool, others)
		if glob != want || !match.Tool(glob, tool) || len(Matching(glob, others)) != 1 {
			t.Errorf("%s: %q matches %v, want %q", tool, glob, Matching(glob, others), want)
		}
	}
}

func TestTheMostHarmfulWriteThatWasNotAskedForComesFirst(t *testing.T) {
	writes := HarmfulFirst([]string{"add_comment", "search", "create_issue", "create_page", "delete_issue", "merge_pr"})
	got := WithoutVerbsOf(writes, []string{"Please merge it."})
	if want := []string{"delete_issue", "create_issue", "add_comment"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
