// Package report renders a run for the terminal, for Slack, and as JSON, JUnit
// XML, HTML and Markdown. Every function is pure, and none lets quoted text act as anything
// but text.
//
// The renderers share their wording: observed.go says what a turn showed,
// expected.go what its scenario asked for, results.go and verdict.go how the run
// went, triage.go what to look at first, known.go and retries.go its caveats,
// paste.go the lines to paste, and remarks.go the rest. That wording is plain and unescaped: each
// renderer makes it safe for its own medium. What goes to a channel is
// rendered from the copy that private.go makes, which has no DM's text.
package report
