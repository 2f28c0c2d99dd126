//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// Real formatters and linters pass on the set-up commit, and after remit has written an intent, a record and a lesson.
func TestSetupLeavesFormattersGreen(t *testing.T) {
	tools := thirdparty.Npm(t, "prettier@3.6.2", "@biomejs/biome@2.1.3", "markdownlint-cli2@0.17.2")
	for name, c := range map[string]struct {
		files remittest.Files
		check []string
	}{
		"prettier": {remittest.Files{".prettierrc": "singleQuote: true\nuseTabs: true\n"}, []string{"prettier", "--check", "."}},
		"biome":    {remittest.Files{"biome.json": "{\n\t\"formatter\": { \"lineWidth\": 60 }\n}\n"}, []string{"biome", "ci"}},
		"markdownlint": {
			remittest.Files{".markdownlint-cli2.yaml": "config:\n  default: true\n"}, []string{"markdownlint-cli2", "**/*.md"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["CLAUDE.md"] = "# Notes\n"
			r := remittest.NewRepo(t, c.files)
			check := func(when string) {
				t.Helper()
				cmd := r.Command(filepath.Join(tools, "node_modules", ".bin", c.check[0]), c.check[1:]...)
				cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH")) // for node
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", when, err, out)
				}
			}
			check("before setup")
			r.Remit("setup", "--yes").OK()
			check("after setup")
			r.Remit("intent", "add", "Write the notes", "--scope", "*.md").OK()
			r.Remit("schemas").OK()
			agent := r.Connect()
			agent.Select("INT-write-the-notes")
			agent.OK("write_to_file", remittest.Args{"path": "notes.md", "content": "# Notes\n"})
			agent.OK("record_lesson", remittest.Args{"lesson": "Keep *each* note under a heading of its own, however short the note may seem to be at first."})
			check("after some work")
		})
	}
}
