//go:build e2e

package e2e

import (
	"net"
	"testing"

	"remit/internal/testing/agenttest"
)

func TestIsolatedTestsHaveOnlyLoopback(t *testing.T) {
	if !agenttest.Isolate(t) {
		return
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	var up []string
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			up = append(up, i.Name)
		}
	}
	if len(up) != 1 || up[0] != "lo" {
		t.Errorf("the interfaces that are up: %v, want only lo", up)
	}
}
