//go:build e2e && unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// killingGit counts the calls that one process makes, and kills it at the nth.
const killingGit = `#!/bin/sh
until [ -s "$HOME/victim" ]; do sleep 0.02; done
if read worker n <"$HOME/victim" && [ "$worker" = $PPID ]; then
	echo >>"$HOME/calls"
	[ $(wc -l <"$HOME/calls") -ge $n ] && kill -9 $PPID
fi 2>/dev/null
exec %s "$@"
`

func taskKillRepo(t *testing.T) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents: [{id: INT-1, name: Sign, status: IN_PROGRESS, owned_scope: ["src/**"]}]`,
		".orchestration/config.yaml": `verify: {build: "true"}
agents: {script: {command: [sh, -c, "sleep 600 & echo $REMIT_TASK >src/a; echo $REMIT_TASK >src/$REMIT_TASK"]}}`,
		"src/a": "",
	})
}

// taskLandsOnce has a new worker finish a task, and checks that it landed exactly once.
func taskLandsOnce(r *remittest.Repo, id string) {
	r.T.Helper()
	worker := r.Worker()
	r.AwaitTask(id, task.Completed)
	writes := slices.DeleteFunc(r.Records(trace.WriteEnd), func(rec *trace.Record) bool { return rec.TaskID != id })
	if len(writes) != 1 || r.Read("src/a") != id+"\n" || !r.Exists("src/"+id) || r.Git("branch", "--list", "remit/*") != "" {
		r.T.Errorf("%s has %d records, and left: %s", id, len(writes), r.Git("status", "--short"))
	}
	r.NothingLeftOf(id)
	_ = worker.Process.Kill()
	_ = worker.Wait()
}

// A worker calls git at nearly every step, so a kill at each call covers most crash points.
func TestTaskSurvivesAKillAtEachCallOfGit(t *testing.T) {
	r := taskKillRepo(t)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	r.Write(r.Home+"/bin/git", fmt.Sprintf(killingGit, git))
	if err := os.Chmod(r.Home+"/bin/git", 0o755); err != nil {
		t.Fatal(err)
	}
	doomed := r.In(".")
	doomed.Env = remittest.Env(t, r.Home, r.Home+"/bin")
	for n := 1; ; n++ {
		worker := doomed.Worker()
		r.Write(r.Home+"/calls", "")
		r.Write(r.Home+"/victim", "")
		id := r.Delegate("Sign")
		r.Write(r.Home+"/victim", fmt.Sprintln(worker.Process.Pid, n))
		// Asking remit would start another worker.
		remittest.Eventually(t, "the worker is dead or done", func() bool {
			return !r.HasWorker() || taskClosed(r, id)
		})
		survived := strings.Count(r.Read(r.Home+"/calls"), "\n") < n
		_ = worker.Process.Kill()
		_ = worker.Wait()
		taskLandsOnce(r, id)
		if survived {
			t.Logf("killed at each of %d calls", n-1)
			if n < 10 {
				t.Error("that is too few for a whole task")
			}
			break
		}
	}
	r.Remit("trace", "verify").OK()
	r.Git("fsck", "--no-dangling")
}

func taskClosed(r *remittest.Repo, id string) bool {
	queue, err := task.Open(r.T.Context(), r.Path(".git/remit/main"))
	if err != nil {
		r.T.Fatal(err)
	}
	defer queue.Close()
	t, err := queue.Get(r.T.Context(), id)
	return err == nil && t.Step == ""
}

func TestTaskSurvivesAKillAtAnyMoment(t *testing.T) {
	r := taskKillRepo(t)
	random, span := rand.New(rand.NewPCG(1, 2)), time.Duration(0)
	for range 20 {
		worker := r.Worker()
		id := r.Delegate("Sign")
		if span == 0 { // the first task shows how long one takes here
			h := r.AwaitTask(id, task.Completed)
			span = h.Finished.Sub(h.Created)
		}
		time.Sleep(time.Duration(random.Float64() * float64(span)))
		_ = worker.Process.Kill()
		_ = worker.Wait()
		taskLandsOnce(r, id)
	}
	r.Remit("trace", "verify").OK()
}
