package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"navismoke/internal/text/match"
	"navismoke/internal/text/secret"
)

// agentPrefix marks an agent as made for these checks, which disable it and restart its host.
const agentPrefix = "launch-check-"

// credential matches what names a secret and has a value other than a variable.
var credential = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(token|secret|password|api[_-]?key|api[_-]?hash|session)("\s*:|=[^\s"$])`,             // a key or a variable
	`"--?[a-z-]*(token|secret|password|api-key|api-hash|session)"\s*,`,                     // a flag
	`(authorization|cookie|api[_-]?key|-token|\bx-[a-z-]*(key|secret|auth)):\s*[^\s"'\\$]`, // a header
	`(token|secret|password): +[^\s"'\\$]`,                                                 // a plainer one
	`[\s"'](-[a-z]*u|--(proxy-)?user)[\s"',=\\]*[^\s":=]*:[^\s"'\\$/]`,                     // name:password
	`1[A-Za-z0-9_-]{300}`, // a Telethon session string
}, "|"))

// lookalike matches a header's scheme before a variable, and a numeric user and group.
var lookalike = regexp.MustCompile(`(?i)\b(bearer|basic|token) +\$|\b\d+:\d+["'\\ ]`)

// credentialLine returns a line that holds a credential, or zero.
func credentialLine(text string, masker *secret.Masker) int {
	// A flag and its value may be on two lines.
	plain := lookalike.ReplaceAllLiteralString(text, "$ ")
	if match := credential.FindStringIndex(plain); match != nil {
		return 1 + strings.Count(plain[:match[1]], "\n")
	}
	return 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return masker.Mask(line) != line })
}

type problems []string

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

func filled(values ...string) bool {
	return len(values) > 0 && strings.TrimSpace(values[0]) != "" &&
		!slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, "<FILL") })
}

func (m Matrix) problems() problems {
	var p problems
	p.unless(m.Isolated, `"isolated" is not true; set it once you have checked that the deployment is disposable`)
	p.unless(filled(m.Operator...), `"operator" is not set; give its command as a list`)
	p.unless(filled(m.RestartCommand...),
		`"restart_command" is not set; give a command, as a list, that restarts only the disposable deployment`)
	p.unless(filled(m.ExecTool) && !strings.Contains(m.ExecTool, "*"), `"exec_tool" must name the one tool that runs commands`)
	p.unless(filled(m.BrowserTools) && !match.Tool(m.BrowserTools, m.ExecTool),
		`"browser_tools" must be a glob that matches the browser's tools, and not "exec_tool"`)
	address, err := url.Parse(m.FixtureURL)
	isWeb := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
	p.unless(isWeb && filled(m.FixtureURL), `"browser_fixture_url" must be the http or https address at which you serve the fixture page`)
	const day = 24 * 60 * 60
	for _, t := range []struct {
		key   string
		value Seconds
	}{{"timeout", m.Timeout}, {"poll", m.Poll}, {"duplicate_window", m.DuplicateWindow}, {"command", m.CommandTime}} {
		p.unless(t.value > 0 && t.value <= day, `"%s_seconds" must be above 0 and at most %d`, t.key, day)
	}
	p.unless(m.RestartDelay >= 0 && m.RestartDelay <= day, `"restart_delay_seconds" must be from 0 to %d`, day)
	p.unless(len(m.Profiles) > 0, `"profiles" is empty; add one for each agent`)

	taken := map[[2]string]bool{}
	for i, profile := range m.Profiles {
		profile.check(&p, fmt.Sprintf("profile %d (%s)", i+1, profile.Name), taken)
	}
	for _, name := range m.RequiredConnectors {
		p.unless(taken[[2]string{"connector", strings.ToLower(name)}],
			`no profile has the required connector %q; add one, or change "required_connectors"`, name)
	}
	for _, name := range m.RequiredBackends {
		p.unless(taken[[2]string{"backend", strings.ToLower(name)}],
			`no profile has the required backend %q; add one, or change "required_backends"`, name)
	}
	return p
}

// check adds the profile's values to taken, by key.
func (profile Profile) check(p *problems, where string, taken map[[2]string]bool) {
	for _, field := range []struct {
		key, value string
		distinct   bool
	}{
		{"name", profile.Name, true}, {"agent", profile.Agent, true}, {"connector_id", profile.ConnectorID, true},
		{"connector", profile.Connector, false}, {"backend", profile.Backend, false},
		{"agent_user", profile.AgentUser, false}, {"direct", profile.Direct, false},
	} {
		id := [2]string{field.key, strings.ToLower(strings.TrimSpace(field.value))}
		p.unless(filled(field.value), `%s: %q is not set; fill it in`, where, field.key)
		repeated := field.distinct && filled(field.value) && taken[id]
		p.unless(!repeated, `%s: another profile has the same %q; each needs its own`, where, field.key)
		taken[id] = true
	}
	p.unless(strings.HasPrefix(profile.Agent, agentPrefix), `%s: "agent" must start with %s; make an agent for these checks alone`,
		where, agentPrefix)
	p.unless(filled(profile.Driver...), `%s: "driver" is not set; give its command as a list`, where)
	p.unless(!profile.hasSharedRoom() || filled(profile.Shared) && profile.Shared != profile.Direct,
		`%s: "shared" must be a room other than "direct"; if the medium has none, set "supports_shared" to false`, where)
}

// Warnings lists settings with which a case is likely to fail.
func (m Matrix) Warnings() []string {
	var p problems
	p.unless(m.Timeout > m.CommandTime+m.RestartDelay,
		`"timeout_seconds" (%g) is too short for the %g s command and a restart`, m.Timeout, m.CommandTime)
	p.unless(m.RestartDelay+m.Poll < m.CommandTime,
		`"restart_delay_seconds" plus "poll_seconds" may outlast the %g s command; raise "command_seconds"`, m.CommandTime)
	return p
}

// verify checks that the programs exist and that the deployment is what the
// matrix says.
func (s *session) verify(ctx context.Context) error {
	var p problems
	if s.program(s.Operator).Find() != nil {
		return fmt.Errorf("the operator's program %q was not found", s.Operator[0])
	}
	p.unless(s.program(s.RestartCommand).Find() == nil, "the restart command's program %q was not found", s.RestartCommand[0])
	for _, profile := range s.Profiles {
		p.unless(s.program(profile.Driver).Find() == nil, "profile %s: the driver's program %q was not found",
			profile.Name, profile.Driver[0])
		d, err := s.operator().describe(ctx, profile.Agent)
		if err != nil {
			p.unless(false, "profile %s: the operator did not describe %s (%v); try it by hand, with MESH_LAUNCH_API_TOKEN set",
				profile.Name, profile.Agent, err)
			continue
		}
		p.unless(*d.Enabled, "profile %s: %s is disabled; enable it", profile.Name, profile.Agent)
		p.unless(strings.EqualFold(d.Backend, profile.Backend), "profile %s: %s is not on the backend %q; pin it there",
			profile.Name, profile.Agent, profile.Backend)
		p.unless(strings.EqualFold(d.ConnectorID, profile.ConnectorID),
			`profile %s: %s has another connector id; correct "connector_id"`, profile.Name, profile.Agent)
		s.metered[profile.Agent] = d.UsageConfigured
	}
	if len(p) > 0 {
		return cmp.Or(context.Cause(ctx), errors.New(strings.Join(p, "\n")))
	}
	return nil
}
