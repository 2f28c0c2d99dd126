//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

// TestStressMemoryCap works at the limits and past them, in a server whose memory the kernel caps.
func TestStressMemoryCap(t *testing.T) {
	r := stressRepo(t)
	r.Run("truncate", "-s", "4G", ".git/huge").OK()
	// The cap is 768 MiB. It counts the whole of each thread's stack, used or not, so those get 1 MiB.
	server := r.Command("prlimit", "--data=805306368", "--stack=1048576", "remit", "serve", "--intent", "A", "--patience", "5m")
	server.Stderr = t.Output()
	c := remittest.Dial(t, &mcp.CommandTransport{Command: server}, remittest.Options{})

	largest := "first\n" + strings.Repeat(strings.Repeat("x", 79)+"\n", (32<<20)/80-1)
	c.OK("write_to_file", remittest.Args{"path": "src/large.txt", "content": largest})
	c.OK("edit_file", remittest.Args{"path": "src/large.txt", "edits": []remittest.Args{{"old_text": "first", "new_text": "1st"}}})
	c.OK("read_file", remittest.Args{"path": "src/large.txt"})
	c.OK("search_files", remittest.Args{"pattern": "1st"})
	c.OK("execute_command", remittest.Args{"command": "sed -i s/1st/one/ src/large.txt"})
	c.OK("execute_command", remittest.Args{"command": "yes | head -c 1G"})

	c.Refused(fault.TooLarge, "write_to_file", remittest.Args{"path": "src/larger.txt", "content": largest + largest[:1<<20]})
	c.Refused(fault.TooLarge, "execute_command", remittest.Args{"command": "head -c 1G /dev/zero >src/larger.txt"})
	c.Refused(fault.ScopeViolation, "execute_command", remittest.Args{"command": "head -c 900M /dev/zero | split -b 30M"})
	r.Run("mv", ".git/huge", "src/huge").OK()
	c.Refused(fault.TooLarge, "read_file", remittest.Args{"path": "src/huge"})
	r.Write(".orchestration/active_intents.yaml", strings.Repeat("#", 100<<20))
	c.Refused(fault.TooLarge, "list_intents", nil)
	r.Remit("trace", "verify").OK()
}
