// Replay puts a repository's past commits through `remit intent complete`, with its real test suite, and counts how often
// remit asks a person or sends the change back. docs/measurements.md has the method and the rates.
//
//	replay -test 'go test ./...' -n 35 CLONE >> results.jsonl
//	replay -sum results.jsonl
//
// CLONE must be a clone that can be thrown away, with its dependencies installed: every commit is checked out in it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"remit/internal/proof/evidence"
	"remit/internal/proof/receipt"
	"remit/internal/proof/testcode"
	"remit/internal/proof/weakening"
)

// commit is the result of replaying one commit.
type commit struct {
	Repository string `json:"repository"`
	ID         string `json:"id"`
	// These four come from the diff alone.
	ChangesCode bool `json:"changes_code"`
	AddsToTests bool `json:"adds_to_tests"` // it adds a line to a test file
	EditsTests  bool `json:"edits_tests"`   // it deletes a line of one
	GrowsTests  bool `json:"grows_tests"`   // its test files gain names or values, so it does more than tidy them

	AsItWas           verdict  `json:"as_it_was"`
	WithoutTests      *verdict `json:"without_tests,omitempty"`
	WithoutAssertions *verdict `json:"without_assertions,omitempty"`
}

// verdict is how a completion under `proof: require` ended.
type verdict struct {
	TestsFail bool                `json:"tests_fail,omitempty"`
	SentBack  []receipt.Failure   `json:"sent_back,omitempty"`
	Asks      string              `json:"asks,omitempty"`
	Weakened  []weakening.Finding `json:"weakened,omitempty"`
	Evidence  *evidence.Evidence  `json:"evidence,omitempty"`
}

type replayer struct{ remit, dir, test string }

func main() {
	var r replayer
	flag.StringVar(&r.remit, "remit", "remit", "the binary")
	flag.StringVar(&r.test, "test", "", "the test command")
	from := flag.String("from", "origin/HEAD", "the newest commit")
	skip := flag.Int("skip", 0, "how many commits to leave out first")
	n := flag.Int("n", 35, "how many commits to replay")
	sum := flag.Bool("sum", false, "print the rates in a file of results")
	flag.Parse()
	var err error
	switch r.dir = flag.Arg(0); {
	case flag.NArg() != 1 || *sum == (r.test != ""):
		err = errors.New("usage: replay -test COMMAND CLONE, or replay -sum RESULTS")
	case *sum:
		err = printRates(flag.Arg(0))
	default:
		err = r.replayAll(context.Background(), *from, *skip, *n)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

var sourceTypes = []string{".go", ".py", ".js", ".mjs", ".cjs", ".ts"}

// replayAll replays the newest commits that touch a source file, without merges.
func (r replayer) replayAll(ctx context.Context, from string, skip, n int) error {
	args := []string{"rev-list", "--no-merges", "--min-parents=1", "--skip", strconv.Itoa(skip), "-n", strconv.Itoa(n), from, "--"}
	for _, ext := range sourceTypes {
		args = append(args, "*"+ext)
	}
	ids, err := r.git(ctx, args...)
	if err != nil {
		return err
	}
	for id := range strings.FieldsSeq(ids) {
		c, err := r.replay(ctx, id)
		if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		if err := json.NewEncoder(os.Stdout).Encode(c); err != nil {
			return err
		}
	}
	return nil
}

func (r replayer) replay(ctx context.Context, id string) (c commit, err error) {
	c = commit{Repository: filepath.Base(r.dir), ID: id}
	stat, err := r.git(ctx, "diff", "--numstat", "--no-renames", id+"^", id)
	if err != nil {
		return c, err
	}
	var tests []string
	for line := range strings.Lines(stat) {
		fields := strings.SplitN(strings.TrimSpace(line), "\t", 3)
		if added, deleted, file := fields[0], fields[1], fields[2]; testcode.IsTest(file) {
			tests = append(tests, file)
			c.AddsToTests, c.EditsTests = c.AddsToTests || added != "0", c.EditsTests || deleted != "0"
		} else if slices.Contains(sourceTypes, path.Ext(file)) {
			c.ChangesCode = true
		}
	}
	if c.GrowsTests, err = r.grows(ctx, id, tests); err != nil {
		return c, err
	}
	if err := r.checkOut(ctx, id); err != nil {
		return c, err
	}
	if c.AsItWas, err = r.complete(ctx, true); err != nil || c.AsItWas.TestsFail || !c.ChangesCode || !c.AddsToTests {
		return c, err
	}
	for result, alter := range map[**verdict]func(context.Context, string, []string) (bool, error){
		&c.WithoutTests: r.removeTests, &c.WithoutAssertions: r.removeAssertions,
	} {
		if err := r.checkOut(ctx, id); err != nil {
			return c, err
		}
		altered, err := alter(ctx, id, tests)
		if altered && err == nil {
			*result = &verdict{}
			**result, err = r.complete(ctx, false)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

// checkOut leaves the commit's parent as HEAD, its change uncommitted, and a new intent that owns everything.
func (r replayer) checkOut(ctx context.Context, id string) error {
	for _, args := range [][]string{{"checkout", "-qf", "--detach", id}, {"clean", "-qfd"}, {"reset", "-q", id + "^"}} {
		if _, err := r.git(ctx, args...); err != nil {
			return err
		}
	}
	own := filepath.Join(r.dir, ".orchestration")
	return errors.Join(
		os.RemoveAll(own), os.RemoveAll(filepath.Join(r.dir, ".git", "remit")), os.Mkdir(own, 0o755),
		os.WriteFile(filepath.Join(own, "config.yaml"), fmt.Appendf(nil, "proof: require\nverify: {test: %q}\n", r.test), 0o644),
		os.WriteFile(filepath.Join(own, "active_intents.yaml"), []byte("active_intents: [{id: INT-1, name: Replay, owned_scope: ['**']}]\n"), 0o644),
	)
}

func (r replayer) removeTests(ctx context.Context, id string, tests []string) (bool, error) {
	for _, file := range tests {
		if err := os.RemoveAll(filepath.Join(r.dir, file)); err != nil {
			return false, err
		}
		_, _ = r.git(ctx, "checkout", id+"^", "--", file) // This fails for a new file, which stays removed.
	}
	return true, nil
}

// answer is what `intent complete --json` prints.
type answer struct {
	Passed   bool
	Checks   []receipt.Check
	Evidence *evidence.Evidence
	Error    struct {
		Code, Message string
		Weakened      []weakening.Finding
	}
}

// complete completes the intent. If questions is set, it also finds out what a person would be asked.
func (r replayer) complete(ctx context.Context, questions bool) (v verdict, err error) {
	a, err := r.ask(ctx)
	if err != nil {
		return v, err
	}
	v.Evidence = a.Evidence
	for _, c := range a.Checks {
		if c.Name == "proof" {
			v.SentBack = c.Failures
		} else if !c.Passed {
			v.TestsFail = true
		}
	}
	if !questions || v.TestsFail {
		v.Asks = a.Error.Message
		return v, nil
	}
	// A change that is sent back gets no question yet. With a reason it does, from the same results.
	if len(v.SentBack) > 0 {
		if a, err = r.ask(ctx, "--untested", "Replayed."); err != nil {
			return v, err
		}
	}
	if len(a.Error.Weakened) > 0 || len(v.SentBack) == 0 || strings.Contains(a.Error.Message, "failed before") {
		v.Asks, v.Weakened = a.Error.Message, a.Error.Weakened
	}
	if v.Evidence == nil {
		a, err = r.ask(ctx, "--sign-off")
		v.Evidence = a.Evidence
	}
	return v, err
}

func (r replayer) ask(ctx context.Context, flags ...string) (a answer, err error) {
	out, err := r.run(ctx, r.remit, append([]string{"intent", "complete", "INT-1", "--json"}, flags...)...)
	if json.Unmarshal([]byte(out), &a) != nil || a.Error.Code != "" && a.Error.Code != "APPROVAL_REQUIRED" {
		return a, fmt.Errorf("remit printed %q: %w", out, err)
	}
	return a, nil
}

func (r replayer) git(ctx context.Context, args ...string) (string, error) {
	return r.run(ctx, "git", append([]string{"-c", "core.quotePath=false"}, args...)...)
}

func (r replayer) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = r.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}
