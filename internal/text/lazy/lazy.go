// Package lazy puts off work that would otherwise slow every start of the binary.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns an expression that is compiled when it is first used.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
