//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// Each task appends its id to one of a few files, so a landing that was lost or
// made twice shows in the files as well as in the ledger.
func TestFleetLandsEachTaskOnceThroughKillsAndRestarts(t *testing.T) {
	const tasks, lanes, strayEvery = 200, 10, 40
	f := newFleet(t, "tasks: {parallel: 8}", `case $prompt in *Stray*) echo x >README;; esac
lane=src/$(echo "$prompt" | grep -o 'lane[0-9]*' | head -1)
grep -qs $REMIT_TASK $lane || echo $REMIT_TASK >>$lane`)
	var machines []*remittest.Repo
	var workers []*exec.Cmd
	for i := range 3 {
		machines = append(machines, f.machine())
		workers = append(workers, fleetWorker(machines[i]))
	}
	c := f.Connect()
	c.Select("INT-1")
	for i := range tasks {
		goal := fmt.Sprintf("Sign lane%d", i%lanes)
		if i%strayEvery == 1 {
			goal += ". Stray."
		}
		c.OK("task_create", remittest.Args{"goal": goal, "scope": []string{fmt.Sprintf("src/lane%d", i%lanes)}})
	}

	// Failures are injected by progress and not by time, so a slow machine gets no more of them.
	var all []task.Task
	var kills, ownerKills, restarts, closed int
	random := rand.New(rand.NewPCG(8, 200))
	for next, moved := 10, time.Now(); closed < tasks; time.Sleep(time.Duration(500+random.IntN(500)) * time.Millisecond) {
		var listed struct{ Tasks []task.Task }
		if err := json.Unmarshal([]byte(f.Remit("task", "list", "--json").OK()), &listed); err != nil {
			t.Fatal(err)
		}
		all = listed.Tasks
		open := slices.DeleteFunc(slices.Clone(all), func(t task.Task) bool { return t.Step == "" })
		if len(all)-len(open) > closed {
			closed, moved = len(all)-len(open), time.Now()
		} else if time.Since(moved) > 3*time.Minute {
			t.Fatalf("no task has closed for long; %d are open, the first: %+v", len(open), open[0])
		}
		if closed < next || closed == tasks {
			continue
		}
		next += 10
		switch {
		case next%60 == 0:
			f.db.Crash()
			f.db.Start()
			restarts++
		case next%30 == 0 || next%50 == 0:
			if pid := f.ownersWorker(); pid != 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
				ownerKills++ // the next listing starts another
			}
		default:
			i := random.IntN(len(workers))
			remittest.Kill(workers[i])
			kills++
			if kills == 4 { // this one stays dead, so its tasks come back only when its lease ends
				workers, machines = slices.Delete(workers, i, i+1), slices.Delete(machines, i, i+1)
				machines = append(machines, f.machine())
				i, workers = len(workers), append(workers, nil)
			}
			workers[i] = fleetWorker(machines[i])
		}
	}

	records := map[string]int{}
	for _, r := range f.Records(trace.WriteEnd) {
		records[r.TaskID]++
	}
	var signed string
	for lane := range lanes {
		signed += f.Read(fmt.Sprintf("src/lane%d", lane))
	}
	landed, resumed := 0, 0
	for _, one := range all {
		want, stray := 0, strings.Contains(one.Goal, "Stray")
		resumed += one.Resumes
		switch {
		case one.Status == task.Completed && !stray:
			want, landed = 1, landed+1
		case one.Status != task.Failed || one.Error == nil || one.Error.Message == "":
			t.Errorf("%s is %s, with the reason %v", one.ID, one.Status, one.Error)
		case stray:
			fleetSays(t, one.Error.Message, "not authorized to edit README")
		default:
			t.Logf("%s failed: %s", one.ID, one.Error.Message)
		}
		if records[one.ID] != want || strings.Count(signed, one.ID) != want {
			t.Errorf("%s is %s, with %d records and %d lines", one.ID, one.Status, records[one.ID], strings.Count(signed, one.ID))
		}
	}
	t.Logf("%d of %d tasks landed, through %d kills of a worker, %d of the owner's and %d crashes of the database; %d steps were taken up again",
		landed, len(all), kills, ownerKills, restarts, resumed)
	if len(all) != tasks || landed < tasks*9/10 || kills == 0 || restarts == 0 || resumed == 0 || f.Read("README") != "shop\n" {
		t.Error("that is too little to show anything")
	}
	f.awaitIdle()
	for _, m := range machines {
		remittest.Eventually(t, "no worktree is left in "+m.Home, func() bool {
			left, err := os.ReadDir(m.Home + "/.local/state/remit-worktrees")
			return err == nil && len(left) == 0
		})
	}
}
