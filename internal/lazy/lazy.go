// Package lazy keeps what only some commands need out of every command's start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles pattern at its first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
