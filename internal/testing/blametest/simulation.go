// Package blametest measures blame's accuracy. It simulates a team that edits the Go
// standard library's source, through the built binary and real git, and tracks who
// really wrote each line.
package blametest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"remit/internal/testing/remittest"
)

// The rates that blame must reach.
const (
	MinKeptRate    = 0.99
	MaxClaimedRate = 0.005
)

// The authors of lines, besides the intents.
const (
	originalAuthor = ""       // the person who wrote the files that the simulation starts with
	person         = "person" // one who works among the agents
)

var intents = []string{"INT-A", "INT-B", "INT-C", "INT-D"}

// Score counts lines. An agent's line counts if it has a letter or a digit, and a
// person's line counts if it is not blank.
type Score struct {
	Agents, Kept              int // The agents' lines, and those that blame gave to the right intent.
	People, Claimed           int // People's lines, and those that blame gave to any intent.
	PeopleSince, ClaimedSince int // The same, for the lines that people wrote during the simulation.
	Mistakes                  []string
}

// Add adds another run's counts.
func (s *Score) Add(other Score) {
	s.Agents += other.Agents
	s.Kept += other.Kept
	s.People += other.People
	s.Claimed += other.Claimed
	s.PeopleSince += other.PeopleSince
	s.ClaimedSince += other.ClaimedSince
	s.Mistakes = append(s.Mistakes, other.Mistakes...)
}

// KeptRate is the share of the agents' lines that have their intent.
func (s Score) KeptRate() float64 { return float64(s.Kept) / float64(s.Agents) }

// ClaimedRate is the share of people's lines that were given an intent.
func (s Score) ClaimedRate() float64 { return float64(s.Claimed) / float64(s.People) }

// Check fails the test unless both rates are met.
func (s Score) Check(t testing.TB) {
	t.Logf("kept %d of the agents' %d lines (%.2f%%); claimed %d of people's %d (%.3f%%), and %d of the %d that they wrote among the agents",
		s.Kept, s.Agents, 100*s.KeptRate(), s.Claimed, s.People, 100*s.ClaimedRate(), s.ClaimedSince, s.PeopleSince)
	if s.Agents == 0 || s.PeopleSince == 0 || s.KeptRate() < MinKeptRate || s.ClaimedRate() > MaxClaimedRate {
		t.Errorf("blame must keep %.0f%% and claim at most %.1f%%:\n%s", 100*MinKeptRate, 100*MaxClaimedRate, strings.Join(s.Mistakes, "\n"))
	}
}

type simulation struct {
	*rand.Rand
	t        testing.TB
	repo     *remittest.Repo
	agent    *remittest.Client
	files    map[string]file
	snippets *snippets
	created  int
}

// Run simulates work on some branches, each rebased, squashed or merged, and then
// blames every file in a fresh shallow clone.
func Run(t testing.TB, seed uint64, branches int) Score {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, files: map[string]file{}}
	var starting []file
	starting, s.snippets = loadSource(t, s.Rand, 3+branches/2)
	policy := "active_intents:\n"
	for _, id := range intents {
		policy += fmt.Sprintf("  - {id: %s, name: Work, status: IN_PROGRESS, owned_scope: [src/**]}\n", id)
	}
	tree := remittest.Files{".orchestration/active_intents.yaml": policy, ".orchestration/config.yaml": "autonomy: autonomous\n"}
	for _, f := range starting {
		path := s.newPath()
		s.files[path] = f
		tree[path] = f.text()
	}
	s.repo = remittest.NewRepo(t, tree)
	s.agent = s.repo.Connect()
	for n := range branches {
		s.branch(n)
	}
	s.agent.Close()
	clone := filepath.Join(t.TempDir(), "clone")
	s.repo.Git("clone", "--quiet", "--depth=1", "--no-local", s.repo.Dir, clone)
	return s.score(s.repo.In(clone), seed)
}

func (s *simulation) newPath() string {
	s.created++
	return fmt.Sprintf("src/f%d.go.txt", s.created) // not .go, so that no contract is run on code that cannot compile
}

func (s *simulation) paths() []string { return slices.Sorted(maps.Keys(s.files)) }

// branch works on a branch while main moves on, and brings the two together.
func (s *simulation) branch(n int) {
	name := fmt.Sprintf("work-%d", n)
	started := maps.Clone(s.files)
	s.repo.Git("switch", "--quiet", "--create", name)
	for range 2 {
		for range 12 {
			s.act()
		}
		s.repo.Commit("Work")
	}
	s.repo.Git("switch", "--quiet", "main")
	for _, path := range s.paths() {
		if before, existed := started[path]; existed && slices.Equal(before[:2], s.files[path][:2]) && s.IntN(2) == 0 {
			notice := line{fmt.Sprintf("// Reviewed for release %d.", n), person}
			s.repo.Write(path, append(file{notice}, before...).text())
			s.files[path] = append(file{notice}, s.files[path]...)
		}
	}
	s.repo.Write("NEWS", name)
	s.repo.Commit("Move on")
	switch n % 3 {
	case 0:
		s.repo.Git("rebase", "--quiet", "main", name)
		s.repo.Git("switch", "--quiet", "--force-create", "main")
	case 1:
		s.repo.Git("merge", "--quiet", "--squash", name)
		s.repo.Commit("Squash")
	default:
		s.repo.Git("merge", "--quiet", "--no-edit", name)
	}
}

// save changes a file: through remit for an intent, and directly for a person.
func (s *simulation) save(author, path string, f file) {
	old, existed := s.files[path]
	s.files[path] = f
	if author == person {
		s.repo.Write(path, f.text())
		return
	} else if old.text() == f.text() {
		return
	}
	if existed {
		s.agent.OK("read_file", remittest.Args{"path": path, "end_line": 1, "intent_id": author})
	}
	s.agent.OK("write_to_file", remittest.Args{"path": path, "content": f.text(), "intent_id": author})
}

func (s *simulation) score(clone *remittest.Repo, seed uint64) (score Score) {
	for _, path := range s.paths() {
		f := s.files[path]
		if clone.Read(path) != f.text() {
			s.t.Fatalf("seed %d: git's %s is not the simulation's", seed, path)
		}
		var blame struct {
			Ranges []struct {
				Start  int    `json:"start_line"`
				End    int    `json:"end_line"`
				Intent string `json:"intent_id"`
			}
		}
		if err := json.Unmarshal([]byte(clone.Remit("blame", "--json", path).OK()), &blame); err != nil {
			s.t.Fatal(err)
		}
		var blamed []string
		for _, r := range blame.Ranges {
			blamed = append(blamed, slices.Repeat([]string{r.Intent}, r.End-r.Start+1)...)
		}
		for i, l := range f {
			if !score.count(l, blamed[i]) {
				score.Mistakes = append(score.Mistakes, fmt.Sprintf("seed %d, %s:%d is %q's, not %q's: %s", seed, path, i+1, l.author, blamed[i], strings.TrimSpace(l.text)))
			}
		}
	}
	return score
}

// count scores one line, and reports whether blame was right or it does not count.
func (s *Score) count(l line, intent string) bool {
	tally := func(all, some *int, among bool) {
		*all++
		if among {
			*some++
		}
	}
	switch {
	case strings.TrimSpace(l.text) == "":
	case l.author == originalAuthor || l.author == person:
		tally(&s.People, &s.Claimed, intent != "")
		if l.author == person {
			tally(&s.PeopleSince, &s.ClaimedSince, intent != "")
		}
		return intent == ""
	case strings.ContainsFunc(l.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		tally(&s.Agents, &s.Kept, intent == l.author)
		return intent == l.author
	}
	return true
}
