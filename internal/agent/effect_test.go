package agent

import (
	"strings"
	"testing"
)

func TestTheVerbInANameSaysWhatAToolDoes(t *testing.T) {
	for want, tools := range map[Effect]string{
		Read: "jira_search confluence-search getIssue jira_get_transitions get_deploy_status github_list_pulls get_pull_request " +
			"pull_request_read list_workflow_runs search_code get_comment read_file cache_lookup list_and_count_issues merge_request_get",
		Write: "jira_create_issue createIssue JIRA.DELETE purge_ticket update_search_view get_or_create_user mark_as_read update_budget " +
			"find_and_merge unassign_user post_status archive_logs reset_history save_search transfer_to_savings add_comment merge_pull_request",
		Unknown: "run_query execute_sql bash http_request weather address_book order_status check_in search_replace read_write_file " +
			"list_add_item find_and_frobnicate shuffle_list archive_list list_update saved_search_update messages_read_mark list_pop merge_request 注文を削除",
	} {
		for tool := range strings.FieldsSeq(tools) {
			if _, got := Verb(tool); got != want {
				t.Errorf("%s is %s, want %s", tool, got, want)
			}
		}
	}
}

func TestTheSettingsOutrankAMarkAndAMarkTheName(t *testing.T) {
	p := Profile{ReadTools: []string{"kb_*", "weather"}, WriteTools: []string{"kb_touch", "get_coffee"}}
	for _, c := range []struct {
		tool         string
		marked, want Effect
	}{
		{"Weather", "", Read},
		{"kb_delete", "", Read},
		{"kb_touch", "", Write},
		{"get_coffee", Read, Write},
		{"run_query", Read, Read},
		{"run_query", "", Unknown},
	} {
		if got := p.EffectOf(c.tool, c.marked); got != c.want {
			t.Errorf("%s marked %q is %s, want %s", c.tool, c.marked, got, c.want)
		}
	}
}
