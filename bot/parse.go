package bot

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"

	"navismoke/internal/record"
)

// parse splits a command's text into its verb and its words.
func parse(text string) (verb string, words []string) {
	words = strings.FieldsFunc(html.UnescapeString(text), func(r rune) bool {
		return unicode.IsSpace(r) || r == ',' || r == '`'
	})
	if len(words) == 0 {
		return "", nil
	}
	return strings.ToLower(words[0]), words[1:]
}

// parseRun reads the words after "run": ids, tag:NAME, -tag:NAME, label:TEXT and repeat:N.
func parseRun(words []string) (request record.Request, err error) {
	for i, word := range words {
		switch key, value, option := strings.Cut(word, ":"); {
		case isFlag(word):
			return request, flagError(words[i:])
		case !option:
			request.IDs = append(request.IDs, word)
		case strings.EqualFold(key, "tag"):
			request.Tags = append(request.Tags, value)
		case strings.EqualFold(key, "-tag") && value != "":
			request.SkipTags = append(request.SkipTags, value)
		case strings.EqualFold(key, "label") && value != "":
			request.Label = value
		case strings.EqualFold(key, "repeat"):
			if request.Repeat, err = strconv.Atoi(value); err != nil || request.Repeat < 1 {
				return request, fmt.Errorf("%.40q needs a whole number above zero, as in repeat:3", word)
			}
		default:
			return request, fmt.Errorf("%.40q is not understood; %s", word, runWords)
		}
	}
	return request, nil
}

// runWords is what may follow "run".
const runWords = "give ids, tag:NAME, -tag:NAME, label:TEXT, repeat:N or on:TARGET"

// isFlag reports whether a word is typed as on the command line. Slack may turn -- into a dash.
func isFlag(word string) bool {
	return strings.HasPrefix(word, "--") || strings.IndexAny(word, "–—") == 0 || word[0] == '-' && !strings.Contains(word, ":")
}

// flagError says how Slack's command has the flag that words start with.
func flagError(words []string) error {
	name, value, _ := strings.Cut(strings.TrimLeft(words[0], "-–—"), "=")
	optionOfFlag := map[string]string{"tag": "tag", "skip-tag": "-tag", "label": "label", "repeat": "repeat", "target": "on"}
	option := optionOfFlag[strings.ToLower(name)]
	if option == "" {
		return fmt.Errorf("%.40q is not understood; %s", words[0], runWords)
	}
	if value == "" && len(words) > 1 {
		value = words[1]
	}
	return fmt.Errorf("%.40q is for the command line; here, type /navi-smoke run %s:%.40s", words[0], option, cmp.Or(value, "VALUE"))
}

// parseTarget takes on:NAME out of a command's words.
func parseTarget(words []string) (name string, rest []string, err error) {
	for _, word := range words {
		switch key, value, option := strings.Cut(word, ":"); {
		case !option || !strings.EqualFold(key, "on"):
			rest = append(rest, word)
		case value == "":
			return "", nil, errors.New("on: needs a target's name, with no space, as in on:staging")
		case name != "" && !strings.EqualFold(name, value):
			return "", nil, errors.New("a command is for one target; give on: once")
		default:
			name = value
		}
	}
	return name, rest, nil
}
