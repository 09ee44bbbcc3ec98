package config

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/scenario"
)

const (
	findChannel = "give the channel's id, such as C0123456789: click its name in Slack and look at the bottom of About"
	wantLink    = "an address with {trace_id} in it and no login, such as https://traces.example.com/{trace_id}"
	findUser    = "give the member's id, such as U0123456789: open their profile in Slack and choose Copy member ID"
)

var (
	channelID  = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	userID     = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	eitherID   = regexp.MustCompile(`^[CGDUW][A-Z0-9]+$`)
	hostPort   = regexp.MustCompile(`^(\[[0-9A-Fa-f:.]+\]|[\w.-]*):\d{1,5}$`)
	traceLink  = regexp.MustCompile(`^https?://[^/@\s<>|]+[/?#][^\s<>|]*\{trace_id\}[^\s<>|]*$`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w{0,62}$`)
	email      = regexp.MustCompile(`^[^@\s]+@[^@\s]+$`)
)

// A setter checks one value and stores it.
type setter func(yamlfile.Field)

// table lists every key of the file.
func (l *loader) table() map[string]setter {
	c := l.config
	section := l.subsection
	table := map[string]setter{
		"scenarios": l.text(&c.Scenarios),
		"state_dir": l.text(&c.StateDir),
		"keep_runs": l.number(&c.KeepRuns, 1_000_000),
		"vars":      l.vars,
		"commands":  l.commands,
		"defaults":  section,
		"targets":   func(f yamlfile.Field) { l.targets = &f },

		"slack":                section,
		"slack.test_channel":   optional(&c.Slack.TestChannel, l.shaped(&c.Slack.TestChannel, channelID, "a channel id; "+findChannel)),
		"slack.report_channel": optional(&c.Slack.ReportChannel, l.shaped(&c.Slack.ReportChannel, eitherID, "a channel or user id; "+findChannel)),
		"slack.allowed_users":  l.users(&c.Slack.AllowedUsers),
		"slack.users":          l.people,
		"slack.api_url":        l.address(&c.Slack.APIURL),

		"trace":                  section,
		"trace.source":           l.oneOf(&c.Trace.Source, SourcePostgres, SourceOTLP, SourceJaeger, SourcePhoenix, SourceLangfuse, SourceNone),
		"trace.listen":           l.shaped(&c.Trace.Listen, hostPort, "a host and a port, such as 127.0.0.1:4318"),
		"trace.url":              optional(&c.Trace.URL, l.address(&c.Trace.URL)),
		"trace.project":          optional(&c.Trace.Project, l.text(&c.Trace.Project)),
		"trace.link":             optional(&c.Trace.Link, l.shaped(&c.Trace.Link, traceLink, wantLink)),
		"trace.arguments_column": optional(&c.Trace.ArgumentsColumn, l.shaped(&c.Trace.ArgumentsColumn, identifier, "the name of a column")),
		"trace.database_url_env": l.shaped(&c.Trace.DatabaseURLEnv, identifier, "the name of an environment variable, such as STAGING_DATABASE_URL"),
		"trace.environment":      l.text(&c.Trace.Environment),
		"trace.sender_email":     optional(&c.Trace.SenderEmail, l.shaped(&c.Trace.SenderEmail, email, "an email address; give the test user's")),
		"trace.clean_statuses":   l.statuses(&c.Trace.Statuses.Clean),
		"trace.running_statuses": l.statuses(&c.Trace.Statuses.Running),
		"trace.failed_statuses":  l.statuses(&c.Trace.Statuses.Failed),
		"trace.poll_interval":    l.duration(&c.Trace.PollInterval, time.Millisecond),

		"run":                 section,
		"run.timeout":         l.duration(&c.Run.Timeout, time.Millisecond),
		"run.pickup_timeout":  l.duration(&c.Run.PickupTimeout, time.Millisecond),
		"run.max_concurrency": l.number(&c.Run.MaxConcurrency, 1000),
		"run.send_gap":        l.duration(&c.Run.SendGap, 0),
		"run.settle":          l.duration(&c.Run.Settle, 0),
		"run.grace":           l.duration(&c.Run.Grace, time.Millisecond),
		"run.approval_quiet":  l.duration(&c.Run.ApprovalQuiet, time.Millisecond),
		"run.silence":         l.duration(&c.Run.Silence, time.Millisecond),
		"run.command_timeout": l.duration(&c.Run.CommandTimeout, time.Millisecond),
		"run.poll_interval":   l.duration(&c.Run.PollInterval, time.Millisecond),

		"judge":                 section,
		"judge.provider":        l.oneOf(&c.Judge.Provider, ProviderAnthropic, ProviderOpenAI, ProviderRules),
		"judge.model":           l.text(&c.Judge.Model),
		"judge.base_url":        optional(&c.Judge.BaseURL, l.address(&c.Judge.BaseURL)),
		"judge.timeout":         l.duration(&c.Judge.Timeout, time.Millisecond),
		"judge.votes":           l.number(&c.Judge.Votes, 2),
		"judge.allow":           l.allow,
		"judge.max_tokens":      l.between(&c.Judge.MaxTokens, 0, 1_000_000),
		"judge.response_format": l.oneOf(&c.Judge.ResponseFormat, "json_schema", "json_object", "none"),
	}
	for _, key := range scenario.DefaultKeys() {
		table["defaults."+key] = func(f yamlfile.Field) { c.Defaults.Read(l.Doc, key, f) }
	}
	maps.Copy(table, l.agentKeys("agent"))
	maps.Copy(table, l.agentKeys("navi"))
	return table
}

func emptyString(f yamlfile.Field) bool { return f.Value.Tag == "!!str" && f.Value.Value == "" }

// optional lets "" mean unset, also where a target would have the top level's value.
func optional(to *string, set setter) setter {
	return func(f yamlfile.Field) {
		if *to = ""; !emptyString(f) {
			set(f)
		}
	}
}

func (l *loader) text(to *string) setter {
	return func(f yamlfile.Field) {
		text, _ := l.Text(f)
		*to = strings.TrimSpace(text)
	}
}

// texts reads a list, which may be empty.
func (l *loader) texts(to *[]string) setter {
	return func(f yamlfile.Field) {
		if *to = nil; f.Value.Kind == yaml.SequenceNode && len(f.Value.Content) == 0 {
			return
		}
		for _, item := range l.Items(f) {
			if text, ok := l.Text(item); ok {
				*to = append(*to, text)
			}
		}
	}
}

func (l *loader) allow(f yamlfile.Field) {
	l.texts(&l.config.Judge.Allow)(f)
	for i, name := range l.config.Judge.Allow {
		l.config.Judge.Allow[i] = l.choose(f, name, scenario.StandingChecks())
	}
}

func (l *loader) shaped(to *string, shape *regexp.Regexp, want string) setter {
	return func(f yamlfile.Field) {
		if *to = strings.TrimSpace(f.Value.Value); !shape.MatchString(*to) {
			l.Failf(f.Line, "%s is not %s", f.Key, want)
		}
	}
}

func (l *loader) number(to *int, most int) setter { return l.between(to, 1, most) }

func (l *loader) between(to *int, least, most int) setter {
	return func(f yamlfile.Field) {
		var err error
		if *to, err = strconv.Atoi(strings.TrimSpace(f.Value.Value)); err != nil || *to < least || *to > most {
			l.Failf(f.Line, "%s must be a whole number from %d to %d", f.Key, least, most)
		}
	}
}

func (l *loader) duration(to *time.Duration, least time.Duration) setter {
	return func(f yamlfile.Field) { *to = l.Duration(f, least) }
}

func (l *loader) address(to *string) setter {
	return func(f yamlfile.Field) {
		*to = strings.TrimSpace(f.Value.Value)
		u, err := url.Parse(*to)
		switch {
		case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
			l.Failf(f.Line, "%s must be an address that starts with https:// or http://", f.Key)
		case u.User != nil || u.RawQuery != "" || u.Fragment != "":
			l.Failf(f.Line, "%s holds a login, a query or a fragment; remove it, as secrets come from the environment", f.Key)
		}
	}
}

func (l *loader) oneOf(to *string, known ...string) setter {
	return func(f yamlfile.Field) { *to = l.choose(f, f.Value.Value, known) }
}

func (l *loader) choose(f yamlfile.Field, word string, known []string) string {
	word, last := strings.ToLower(strings.TrimSpace(word)), len(known)-1
	if !slices.Contains(known, word) {
		l.Failf(f.Line, "%s must be %s or %s%s", f.Key, strings.Join(known[:last], ", "), known[last], l.Suggest(word, known))
	}
	return word
}

func (l *loader) users(to *[]string) setter {
	return func(f yamlfile.Field) {
		for _, item := range l.Items(f) {
			if yamlfile.Placeholder(item.Value.Value) == "" {
				var id string
				l.shaped(&id, userID, "a list of user ids; "+findUser)(item)
				*to = append(*to, id)
			}
		}
	}
}

func (l *loader) statuses(to *[]string) setter {
	return func(f yamlfile.Field) {
		if f.Value.Kind == yaml.SequenceNode && len(f.Value.Content) == 0 {
			l.Failf(f.Line, "%s is empty; list a status, or remove the key to use the defaults", f.Key)
		}
		var words []string
		for _, item := range l.Items(f) {
			if word, ok := l.Text(item); ok && !unset(item) {
				words = append(words, strings.TrimSpace(word))
			}
		}
		if len(words) > 0 {
			*to = words
		}
	}
}
