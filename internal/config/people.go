package config

import (
	"strings"

	"navismoke/internal/files/yamlfile"
)

// people reads slack.users: for each name, the variable that holds that person's user token.
func (l *loader) people(section yamlfile.Field) {
	users := map[string]string{}
	for _, f := range l.fields(section) {
		name := strings.ToLower(f.Key)
		f.Key = "slack.users." + f.Key
		_, taken := users[name]
		switch {
		case !plainName.MatchString(name):
			l.Failf(f.Line, "%.60q needs another name: up to 40 letters, digits, - and _", f.Key)
		case taken:
			l.Failf(f.Line, "there are two people called %s, since letter case does not count; rename one", name)
		default:
			var variable string
			l.shaped(&variable, identifier, "the name of the variable that holds that person's user token, such as SLACK_INTERN_TOKEN")(f)
			users[name] = variable
		}
	}
	l.config.Slack.Users = users
}
