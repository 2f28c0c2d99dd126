package lessons

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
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
func (s *Service) Learn(ctx context.Context, cause gate.Cause, text string, paths []string, everywhere bool) (*Learnt, error) {
	if _, _, err := s.intents.Open(ctx, cause); err != nil {
		return nil, err
	}
	paths = slices.Clone(paths)
	for i, path := range paths {
		if resolved, err := s.store.Resolve(path); err == nil && filepath.IsAbs(path) {
			paths[i] = resolved
		}
	}
	l, err := lesson.New(mask.Paths(mask.Secrets(text), s.store.Root), paths)
	if err != nil {
		return nil, err
	}
	if !everywhere {
		added, err := s.Add(ctx, cause, l)
		return &Learnt{l, added, lesson.File}, err
	}
	if _, err := s.approvals.Require(ctx, approval.Request{
		Cause: cause, Title: "record a lesson for every repository", Detail: l.String(), Key: l.String(),
		Reasons: []string{"agents in your other repositories will read it"},
	}); err != nil {
		return nil, err
	}
	return addForUser(l)
}

// addForUser adds a lesson to the file that all of the user's repositories read.
func addForUser(l lesson.Lesson) (*Learnt, error) {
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

// Add adds a lesson to the repository's file, and reports whether it was new.
func (s *Service) Add(ctx context.Context, cause gate.Cause, l lesson.Lesson) (added bool, err error) {
	err = s.store.Locked(ctx, func(writer *trace.Writer) error {
		old, err := s.readLessons()
		if err != nil {
			return err
		}
		var data []byte
		data, added = lesson.Add(old, l, s.store.Head().Branch)
		if slices.Equal(data, old) {
			return nil
		}
		if err := s.store.WriteOwn(lesson.File, data); err != nil {
			return err
		}
		note := change.Note{Cause: cause, Event: trace.Intent, Action: "lesson", Payload: gate.Payload{"message": l.String()}}
		return cmp.Or(s.store.Append(writer, note), writer.Sync())
	})
	return added, err
}

func (s *Service) readLessons() ([]byte, error) {
	path, err := s.store.Resolve(lesson.File)
	if err != nil {
		return nil, err
	}
	content, err := s.store.Read(path)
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
func (s *Service) Lessons() (here, user []lesson.Lesson, err error) {
	data, err := s.readLessons()
	if err != nil {
		return nil, nil, err
	}
	own, err := readUserLessons()
	return lesson.Parse(data), lesson.Parse(own), err
}

// For returns the lessons that concern a scope: first those about its
// paths, then the general ones.
func (s *Service) For(scope intent.Scope) ([]string, error) {
	here, user, err := s.Lessons()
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
