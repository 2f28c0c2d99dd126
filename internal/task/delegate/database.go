package delegate

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/task"
	"remit/internal/workspace/state"
)

// DatabaseVariable holds the address of a PostgreSQL database for the tasks.
const DatabaseVariable = "REMIT_DATABASE"

// database is set once, as the process starts. It is kept nowhere else, since it
// may hold a password.
var database string

// UseDatabase makes every Service in this process keep its tasks in PostgreSQL, where workers on other machines find
// them. With "", each checkout keeps its own queue.
func UseDatabase(address string) { database = strings.TrimSpace(address) }

// member identifies a checkout in a shared database.
type member struct {
	project string // the same for all clones
	owner   string // unique to this checkout
	queue   string // distinguishes databases in file names
	remote  worktree.Remote
}

// identity is the stored data from which a member's names are derived.
type identity struct {
	Seed        string `json:"seed"`
	FirstCommit string `json:"first_commit,omitempty"`
}

// usesSharedQueue reports whether a checkout's tasks are in the shared database. It is false for a folder that cannot
// have tasks, such as one without git or without a commit.
func usesSharedQueue(repo *governance.Repo) bool {
	return database != "" && repo.Git != nil && repo.Head().Revision != ""
}

func hasQueue(repo *governance.Repo) bool {
	return usesSharedQueue(repo) || database == "" && task.Exists(repo.StateDir)
}

func join(ctx context.Context, repo *governance.Repo) (*member, error) {
	setting := func(name string) string {
		out, _ := repo.Git.Run(ctx, "config", "--get", name) // it fails if there is none
		return strings.TrimSpace(string(out))
	}
	project, identities := setting("remit.project"), state.Of[identity](repo.StateDir, "database")
	id, found, err := identities.Get("identity")
	if err == nil && (!found || project == "" && id.FirstCommit == "") {
		err = identities.Update("identity", func(stored *identity, _ bool) (err error) {
			stored.Seed = cmp.Or(stored.Seed, rand.Text())
			if project == "" {
				stored.FirstCommit, err = firstCommit(ctx, repo)
			}
			id = *stored
			return err
		})
	}
	project = digest(cmp.Or(project, id.FirstCommit))
	return &member{
		project: project,
		owner:   digest(project + id.Seed + repo.StateDir), // a copy of the folder is another checkout
		queue:   digest(project + databaseLocation(database)),
		remote:  worktree.Remote{Repo: repo.Git, Name: cmp.Or(setting("remit.remote"), "origin")},
	}, err
}

// firstCommit names a project in a way that does not depend on how it was cloned.
func firstCommit(ctx context.Context, repo *governance.Repo) (string, error) {
	if out, _ := repo.Git.Run(ctx, "rev-parse", "--is-shallow-repository"); strings.TrimSpace(string(out)) == "true" {
		return "", fault.New(fault.Validation, "clones know each other by their first commit, and %s is shallow", repo.Name).
			Then("Run `git fetch --unshallow`, or give every clone the same `git config remit.project NAME`.")
	}
	out, err := repo.Git.Run(ctx, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
	return strings.TrimSpace(string(out)), err
}

// databaseLocation returns a database's address without the credentials, which may change.
func databaseLocation(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "" // Connect reports the invalid address
	}
	return u.Host + u.Path + u.Query().Get("host")
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
