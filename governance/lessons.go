package governance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"remit/internal/git/snapshot"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
	"remit/internal/spec/workflow"
	"remit/internal/text/mask"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// Learnt is the outcome of recording a lesson.
type Learnt struct {
	lesson.Lesson
	Added bool   `json:"added"` // false if it was known already
	File  string `json:"file"`
}

// Learn records a lesson for this repository or, once a person has agreed, for
// all of the user's.
func (w *Work) Learn(ctx context.Context, text string, paths []string, everywhere bool) (*Learnt, error) {
	r := w.Repo
	if _, _, err := w.Open(ctx); err != nil {
		return nil, err
	}
	paths = slices.Clone(paths)
	for i, path := range paths {
		if resolved, err := r.Resolve(path); err == nil && filepath.IsAbs(path) {
			paths[i] = resolved
		}
	}
	l, err := lesson.New(mask.Paths(mask.Secrets(text), r.Root), paths)
	if err != nil {
		return nil, err
	}
	if !everywhere {
		added, err := w.addLesson(ctx, l)
		return &Learnt{l, added, lesson.File}, err
	}
	if _, err := r.Require(ctx, Request{
		Cause: w.Cause, Title: "record a lesson for every repository", Detail: l.String(), Key: l.String(),
		Reasons: []string{"agents in your other repositories will read it"},
	}); err != nil {
		return nil, err
	}
	file, err := lesson.UserFile()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return nil, err
	}
	lock := flock.New(file + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	old, err := readUserLessons()
	if err != nil {
		return nil, err
	}
	if len(old) == 0 {
		old = []byte("# Lessons for every repository\n\n")
	}
	data, added := lesson.Add(old, l, "")
	return &Learnt{l, added, file}, atomicfile.Write(file, data, 0o600)
}

func (w *Work) addLesson(ctx context.Context, l lesson.Lesson) (added bool, err error) {
	r := w.Repo
	err = r.Locked(ctx, func(writer *trace.Writer) error {
		old, err := r.readLessons()
		if err != nil {
			return err
		}
		var data []byte
		if data, added = lesson.Add(old, l, r.Head().Branch); slices.Equal(data, old) {
			return nil
		}
		if err := r.writeOwn(lesson.File, data); err != nil {
			return err
		}
		return cmp.Or(r.append(writer, Note{Cause: w.Cause, Event: trace.Intent, Action: "lesson", Payload: Payload{"message": l.String()}}), writer.Sync())
	})
	return added, err
}

func (r *Repo) readLessons() ([]byte, error) {
	path, err := r.Resolve(lesson.File)
	if err != nil {
		return nil, err
	}
	content, err := r.Read(path)
	return content.Bytes(), err
}

func readUserLessons() ([]byte, error) {
	file, err := lesson.UserFile()
	if err != nil { // a process with no home has no such file
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Lessons returns the repository's lessons, and the user's own.
func (r *Repo) Lessons() (here, user []lesson.Lesson, err error) {
	data, err := r.readLessons()
	if err != nil {
		return nil, nil, err
	}
	own, err := readUserLessons()
	return lesson.Parse(data), lesson.Parse(own), err
}

// lessonsFor returns the lessons that concern a scope: first those about its
// paths, then the general ones.
func (r *Repo) lessonsFor(scope intent.Scope) ([]string, error) {
	here, user, err := r.Lessons()
	var specific, general []string
	for _, l := range lesson.Distinct(slices.Concat(here, user)) {
		if len(l.Paths) == 0 {
			general = append(general, l.String())
		} else if scope.Overlaps(l.Paths) {
			specific = append(specific, l.String())
		}
	}
	return slices.Concat(specific, general), err
}

// streak is a check that has been failing.
type streak struct {
	Check    string        `json:"check"`
	Failures int           `json:"failures"`
	Cause    string        `json:"cause"`
	Tree     snapshot.Tree `json:"tree"` // when it last failed
}

// keptFailing is the number of failures in a row that are worth a lesson.
const keptFailing = 2

// tally counts the failures of each command and of the contracts, and returns
// the streaks that have just ended.
func (pr *progress) tally(x *examiner) (fixed []streak) {
	if pr.Streaks == nil {
		pr.Streaks = map[string]streak{}
	}
	for _, c := range x.Checks {
		s := pr.Streaks[c.Name]
		switch {
		case c.Command == "" && c.Name != string(workflow.Contracts), c.Name == string(workflow.TestFails), c.Name == string(workflow.NewTestFails):
		case c.Passed:
			if delete(pr.Streaks, c.Name); s.Failures >= keptFailing {
				fixed = append(fixed, s)
			}
		case len(c.Failures) > 0:
			first := c.Failures[0]
			first.Line = 0 // it would be out of date, and make two lessons of one
			pr.Streaks[c.Name] = streak{c.Name, s.Failures + 1, first.String(), x.now}
		default:
			pr.Streaks[c.Name] = streak{c.Name, s.Failures + 1, c.Summary, x.now}
		}
	}
	if len(x.Failed()) == 0 {
		pr.Stuck = ""
	}
	return fixed
}

// learnFrom writes remit's own note on each check that kept failing and was fixed.
func (w *Work) learnFrom(ctx context.Context, x *examiner, fixed []streak) error {
	if len(x.Weakened) > 0 { // that is no way to fix a check
		return nil
	}
	for _, s := range fixed {
		paths, err := x.store.Changed(ctx, s.Tree, x.now)
		if paths = x.owned(paths); err != nil || len(paths) == 0 {
			continue // nothing can be said of what fixed it
		}
		paths = paths[:min(len(paths), 5)]
		text := fmt.Sprintf("The %s check kept failing (%s). A change to %s fixed it.", s.Check, clip(s.Cause, 200), clip(strings.Join(paths, ", "), 200))
		if l, err := lesson.New(mask.Paths(mask.Secrets(text), w.Repo.Root), paths); err == nil {
			if _, err := w.addLesson(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}
