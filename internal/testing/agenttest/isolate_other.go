//go:build !linux

package agenttest

import "testing"

// Isolate skips the test: only Linux has network namespaces.
func Isolate(t *testing.T) bool {
	t.Skip("the agent CLIs run only in a network namespace, which needs Linux")
	return false
}
