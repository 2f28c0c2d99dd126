// Package audit checks whether any change in a range of commits bypassed remit. Unless
// it is asked to run the checks again, it reads only git's objects, so it gives the same
// answer in any clone.
package audit

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/proof/weakening"
	"remit/internal/provenance/blame"
	"remit/internal/spec/intent"
	"remit/internal/text/textdiff"
	"remit/trace"
)

// Options say what to audit. With neither Range nor Staged, the audit covers
// everything that has changed since the branch left the default branch, committed or
// not.
type Options struct {
	Range          string
	Staged         bool
	RequireTrace   bool
	RequireReceipt bool
	Verify         bool // It cannot be set with Staged.
	AcceptWeakened bool

	// Protected reports whether a path is part of the policy.
	Protected func(path string) bool
	// Index, if set, finds the committed records that bear on the change, so that the others need not be read.
	Index *trace.Index
	// Standing holds the standing violations that this checkout knows of.
	Standing []Problem
	// Examine runs the checks for Verify. It returns their results, and what weakens them.
	Examine func(context.Context, Examination) ([]receipt.Check, []weakening.Finding, error)
}

// Report is the outcome of an audit.
type Report struct {
	Passed   bool          `json:"passed"`
	Range    string        `json:"range"`
	Base     string        `json:"base"` // the id of a commit, or of a tree
	Head     string        `json:"head"`
	Intents  []*Work       `json:"intents"`
	Untraced []Untraced    `json:"untraced"`
	Problems []Problem     `json:"problems"`
	Notices  []Notice      `json:"notices"`
	Verified *Verification `json:"verified,omitempty"`
}

// Count is a number of changed lines.
type Count struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Work is what changed under one intent.
type Work struct {
	ID     string        `json:"intent_id"` // empty for what observe mode recorded without one
	Name   string        `json:"name,omitempty"`
	Status intent.Status `json:"status,omitempty"`
	Count
	Files   []File   `json:"files"`
	Receipt *Receipt `json:"receipt,omitempty"` // the newest that the range bears out
}

// File is one file's share of a [Work].
type File struct {
	Path string `json:"path"`
	Count
}

// Receipt summarises the checks that passed when an intent was completed.
type Receipt struct {
	ID        string   `json:"id"`
	Current   bool     `json:"current"`              // It matches the end of the range, not only an earlier commit.
	Edited    bool     `json:"edited,omitempty"`     // The intent's own change was edited afterwards.
	BaseMoved bool     `json:"base_moved,omitempty"` // The checks ran on another base than the range's.
	Checks    []string `json:"checks"`               // Each check's command, or its name if it has none.
	Weakened  int      `json:"weakened,omitempty"`
	SignedBy  string   `json:"signed_off_by,omitempty"`
	Evidence  string   `json:"evidence,omitempty"` // What showed that the change is tested.
}

// Untraced holds the changes to one file that have no record. If it counts no lines,
// the change is to the file as a whole: a binary file, a link, a rename or a mode.
type Untraced struct {
	Path string `json:"path"`
	Count
	Ranges []Lines `json:"ranges"` // of the added lines
}

// Lines is a run of lines, counted from 1 and inclusive.
type Lines struct {
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
}

// The kinds of problem.
const (
	RecordAltered = "record_altered"
	RecordRemoved = "record_removed"
	OutOfScope    = "out_of_scope"
	Violation     = "standing_violation"
	NoReceipt     = "no_receipt"
	Uncovered     = "uncovered"
	CheckFailed   = "check_failed"
	WeakenedTests = "weakened"
	NotVerified   = "not_verified"
	NoRecord      = "untraced"
)

// protectedUntraced is the message for a change that could not have had a record.
const protectedUntraced = "is protected, and changed without a record"

// Problem is a reason why the audit fails. Text that an agent wrote appears only in
// the other fields, never in Message, so that it can be quoted safely.
type Problem struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Path    string `json:"path,omitempty"`
	Intent  string `json:"intent_id,omitempty"`
	Record  string `json:"record,omitempty"`
	Command string `json:"command,omitempty"`
	Check   string `json:"check,omitempty"`
	Line    int    `json:"line,omitempty"`
	Detail  string `json:"detail,omitempty"` // It may have several lines.
}

// Notice is something that a reviewer should look at. It does not fail the audit.
type Notice struct {
	Kind    string   `json:"kind"` // scope, criteria, intent, contract, config, range or weakened
	Message string   `json:"message"`
	Subject string   `json:"subject"` // a path, or an intent
	Details []string `json:"details,omitempty"`
}

type auditor struct {
	*store
	span
	*Report
	options Options

	index           *blame.Index
	changedSegments []string // The files under trace/ that differ from the base.
	before, after   *intent.Set
	noIntentsBefore bool                       // The base has no readable intents file.
	newRecords      []*trace.Record            // The records that the range adds, oldest first.
	isNew           map[string]bool            // The hashes of newRecords.
	submodules      []string                   // Those whose files are audited one by one.
	untracedPaths   map[string]bool            // The paths with changes that have no record.
	untracedHunks   map[string][]textdiff.Hunk // The hunks in which no line has a record, by path.
}

// Run audits a repository.
func Run(ctx context.Context, repo *git.Repo, o Options) (*Report, error) {
	s, err := openStore(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer s.close()
	a := &auditor{store: s, options: o, isNew: map[string]bool{}, untracedPaths: map[string]bool{}, untracedHunks: map[string][]textdiff.Hunk{}}
	if a.span, err = s.resolve(ctx, o); err != nil {
		return nil, err
	}
	a.Report = &Report{Range: a.label, Base: a.base, Head: a.head, Intents: []*Work{}, Untraced: []Untraced{}, Problems: []Problem{}, Notices: []Notice{}}
	if err := a.run(ctx); err != nil {
		return nil, err
	}
	for _, w := range a.Intents {
		if in := cmp.Or(a.after.Find(w.ID), a.before.Find(w.ID)); in != nil {
			w.Name, w.Status = in.Name, in.Status
		}
	}
	slices.SortFunc(a.Intents, func(x, y *Work) int { return cmp.Compare(x.ID, y.ID) })
	a.Passed = len(a.Problems) == 0
	return a.Report, nil
}

func (a *auditor) run(ctx context.Context) error {
	if a.caveat != "" {
		a.notice("range", "may show more than the branch did", a.label, a.caveat)
	}
	var head *tree
	var listing errgroup.Group
	listing.Go(func() (err error) {
		head, err = a.tree(ctx, a.head)
		return err
	})
	changed, err := a.git.DiffWithRenames(ctx, a.base, a.head)
	if err := cmp.Or(listing.Wait(), err); err != nil {
		return err
	}
	// With no change to look at, verify every record instead.
	verifyAll := len(changed) == 0 && !a.options.Staged
	if err := a.checkRecords(ctx, head, changed, verifyAll); err != nil {
		return err
	}
	if err := a.checkPolicy(ctx, changed); err != nil {
		return err
	}
	if err := a.countLines(ctx, head, changed); err != nil {
		return err
	}
	a.checkScopes()
	a.checkStandingViolations(ctx)
	if a.options.RequireTrace {
		for _, u := range a.Untraced {
			p := Problem{Kind: NoRecord, Path: u.Path, Message: "changed without a record"}
			if len(u.Ranges) > 0 {
				p.Line = u.Ranges[0].StartLine
			}
			if a.options.Protected(u.Path) {
				p.Message = protectedUntraced
			}
			a.fail(p)
		}
	}
	if err := a.checkReceipts(ctx, changed); err != nil || !a.options.Verify {
		return err
	}
	return a.verify(ctx)
}

func (a *auditor) fail(p Problem) {
	if !slices.Contains(a.Problems, p) {
		a.Problems = append(a.Problems, p)
	}
}

func (a *auditor) notice(kind, message, subject string, details ...string) {
	a.Notices = append(a.Notices, Notice{kind, message, subject, details})
}

// work returns an intent's entry in the report, adding it if there is none yet.
func (a *auditor) work(id string) *Work {
	i := slices.IndexFunc(a.Intents, func(w *Work) bool { return w.ID == id })
	if i < 0 {
		i = len(a.Intents)
		a.Intents = append(a.Intents, &Work{ID: id, Files: []File{}})
	}
	return a.Intents[i]
}
