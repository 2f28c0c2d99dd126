//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/blametest"
	"remit/internal/testing/remittest"
)

// BenchmarkBlameAccuracy is the simulation of `make test`, on other seeds and larger.
func BenchmarkBlameAccuracy(b *testing.B) {
	var score blametest.Score
	for seed := range uint64(5) {
		score.Add(blametest.Run(b, 100+seed, 10))
	}
	score.Check(b)
	b.ReportMetric(100*score.KeptRate(), "%kept")
	b.ReportMetric(100*score.ClaimedRate(), "%claimed")
}

// BenchmarkBlame times `remit blame` and `git blame`, in turns, on a file of
// 2,000 lines. Each commit holds one agent's edit of it, and some of other files.
func BenchmarkBlame(b *testing.B) {
	for _, c := range []struct{ commits, others int }{{10, 4}, {100, 4}, {100, 100}} {
		b.Run(fmt.Sprintf("commits=%d/records=%d", c.commits, c.commits*(1+c.others)), func(b *testing.B) {
			repo := blameHistory(b, c.commits, c.others)
			var took [2][]time.Duration
			for range 31 {
				for i, program := range []string{"remit", "git"} {
					start := time.Now()
					repo.Run(program, "blame", "src/big.txt").OK()
					took[i] = append(took[i], time.Since(start))
				}
			}
			slices.Sort(took[0])
			slices.Sort(took[1])
			ours, theirs := took[0][15], took[1][15]
			b.ReportMetric(ours.Seconds()*1000, "remit-ms")
			b.ReportMetric(theirs.Seconds()*1000, "git-ms")
			b.ReportMetric(float64(ours)/float64(theirs), "x-git-blame")
		})
	}
}

func blameHistory(b *testing.B, commits, others int) *remittest.Repo {
	written := 0
	function := func() string {
		written++
		return fmt.Sprintf("func step%[1]d(job *Job) error {\n\tresult%[1]d, err := job.run(%[1]d)\n\tif err != nil {\n\t\treturn err\n\t}\n"+
			"\tjob.log(\"finished step %[1]d\")\n\tjob.keep(result%[1]d)\n\treturn nil\n}\n\n", written)
	}
	var functions []string
	for range 200 - commits {
		functions = append(functions, function())
	}
	repo := remittest.NewRepo(b, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: [src/**]}\n",
		"src/big.txt":                        strings.Join(functions, ""),
	})
	agent := repo.Connect()
	agent.Select("INT-1")
	agent.OK("read_file", remittest.Args{"path": "src/big.txt"})
	for commit := range commits {
		functions = slices.Insert(functions, commit*37%len(functions), function())
		agent.OK("write_to_file", remittest.Args{"path": "src/big.txt", "content": strings.Join(functions, "")})
		for other := range others {
			agent.OK("write_to_file", remittest.Args{"path": fmt.Sprintf("src/other/%d.txt", other), "content": function()})
		}
		repo.Commit("Work")
	}
	agent.Close()
	repo.Git("gc", "--quiet")
	if traced := strings.Count(repo.Remit("blame", "src/big.txt").OK(), "INT-1"); traced != 10*commits {
		b.Fatalf("blame traced %d lines, and the agent wrote %d", traced, 10*commits)
	}
	return repo
}
