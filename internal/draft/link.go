package draft

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/record"
)

var (
	messagePath = regexp.MustCompile(`^/archives/([CGD][A-Z0-9]{1,30})/p(\d{10})(\d{6})/?$`)
	timestamp   = regexp.MustCompile(`^\d{10}\.\d{6}$`)

	errLink = errors.New("that is not a link to a Slack message; choose Copy link in the message's menu, " +
		"which gives https://WORKSPACE.slack.com/archives/CHANNEL/p1700000000000100")
)

// ParseLink reads a permalink, bare or as Slack's <link|label>. It returns the
// thread's root if the link names one, and otherwise the message. The host is
// ignored, since the link is never fetched.
func ParseLink(link string) (record.Post, error) {
	link = strings.Trim(strings.TrimSpace(link), "\"'`")
	link = strings.TrimSuffix(strings.TrimPrefix(link, "<"), ">")
	link, _, _ = strings.Cut(link, "|")
	u, err := url.Parse(strings.ReplaceAll(link, "&amp;", "&"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return record.Post{}, errLink
	}
	parts := messagePath.FindStringSubmatch(u.Path)
	if parts == nil {
		return record.Post{}, errLink
	}
	ts := parts[2] + "." + parts[3]
	if root := u.Query().Get("thread_ts"); timestamp.MatchString(root) {
		ts = root
	}
	return record.Post{Channel: parts[1], TS: evidence.TS(ts)}, nil
}
