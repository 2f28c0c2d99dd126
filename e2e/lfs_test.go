//go:build e2e

package e2e

import (
	"testing"

	"remit/internal/testing/remittest"
)

func TestGitLFS(t *testing.T) {
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: DATA, name: Data, owned_scope: [data/**]}\n",
		".orchestration/config.yaml":         "verify: {build: 'grep -q 3,4 data/rates.csv'}\n",
	})
	r.Git("lfs", "install", "--local")
	r.Git("lfs", "track", "data/*")
	r.Write("data/rates.csv", "a,b\n1,2\n")
	r.Commit("Add the rates")
	r.Git("switch", "-qc", "work")

	c := r.Connect()
	c.Select("DATA")
	c.OK("edit_file", remittest.Args{"path": "data/rates.csv", "edits": []remittest.Args{{"old_text": "1,2", "new_text": "3,4"}}})
	c.OK("execute_command", remittest.Args{"command": "head -c 4000 /dev/zero >data/new.bin"})
	releaseHolds(t, c.OK("complete_intent", nil).Text, `"passed":true`)
	c.OK("execute_command", remittest.Args{"command": "git add -A && git commit -qm 'Change the rates'"})
	r.Git("lfs", "fsck")
	releaseHolds(t, r.Git("show", "HEAD:data/rates.csv"), "oid sha256:")
	releaseHolds(t, r.Remit("blame", "data/rates.csv").OK(), "DATA")
	r.Remit("audit", "main", "--require-trace", "--require-receipt", "--verify").OK()

	// A clone without Git LFS has only the pointers, which are enough.
	r.Git("clone", "-q", ".", r.Home+"/clone")
	r.In(r.Home+"/clone").Remit("audit", "origin/main", "--require-trace", "--require-receipt").OK()

	r.Write("data/rates.csv", "a,b\n3,4\n5,6\n")
	releaseHolds(t, r.Remit("audit", "--require-trace").Stdout, "data/rates.csv changed without a record")
}
