package git

import (
	"context"
	"errors"
	"io"
	"maps"
	"strings"
	"sync"
	"testing"

	"remit/internal/testing/gittest"
)

func openObjects(t *testing.T, r *Repo) *Objects {
	objects := Runner{Repo: r}.Objects(t.Context())
	t.Cleanup(objects.Close)
	return objects
}

func TestRead(t *testing.T) {
	r := newRepo(t, `echo a >a; : >empty; mkdir d; echo b >'d/b 2'; printf '\0\n\n' >binary; ln -s a link
		echo two >'two
lines'; git init -q sub; (cd sub; commit); commit`)
	objects := openObjects(t, r)
	var readers sync.WaitGroup
	defer readers.Wait()
	for name, want := range map[string][]byte{
		sh(t, r, "git rev-parse HEAD:a"): []byte("a\n"),
		"HEAD:empty":                     {},
		"HEAD:d/b 2":                     []byte("b\n"),
		"HEAD:binary":                    []byte("\x00\n\n"),
		"HEAD:link":                      []byte("a"),
		"HEAD:two\nlines":                []byte("two\n"),
		"HEAD:a\nHEAD:a":                 nil,
		"HEAD:d":                         nil,
		"HEAD:sub":                       nil,
		"HEAD:absent":                    nil,
		"HEAD:absent blob":               nil,
	} {
		readers.Go(func() {
			if got, err := objects.Read(name); string(got) != string(want) || (got == nil) != (want == nil) || err != nil {
				t.Errorf("%q: %#v, %v", name, got, err)
			}
		})
	}
}

func TestAReadIsNotDisturbedByTheOneBefore(t *testing.T) {
	objects := openObjects(t, newRepo(t, "seq 100000 >large; echo small >small; commit"))
	failure := errors.New("the caller failed")
	for name, c := range map[string]struct {
		object    string
		result    error
		wantError bool
	}{
		"it was read only in part": {"HEAD:large", nil, false},
		"its caller failed":        {"HEAD:large", failure, true},
		"its id is unknown":        {strings.Repeat("1", 40), nil, true},
	} {
		err := objects.Stream(c.object, func(content io.Reader, _ int64) error {
			gittest.Must(content.Read(make([]byte, 3)))
			return c.result
		})
		if (err != nil) != c.wantError {
			t.Errorf("%s: %v", name, err)
		}
		if got, err := objects.Read("HEAD:small"); string(got) != "small\n" {
			t.Errorf("%s: the next read gives %.20q, %v", name, got, err)
		}
	}
}

func TestAFailureOfGitIsNotTakenForNoFile(t *testing.T) {
	r := newRepo(t, "echo a >a; commit")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Runner{Repo: r}).ReadObject(ctx, "HEAD:a"); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled: %v", err)
	}
	sh(t, r, "echo '[broken' >.git/config")
	if _, err := openObjects(t, r).Read("HEAD:a"); err == nil {
		t.Error("with a broken config there is no error")
	}
}

func TestNoReplace(t *testing.T) {
	r := newRepo(t, "echo real >a; echo substitute >b; commit; git replace $(git rev-parse HEAD:a HEAD:b)")
	for noReplace, want := range map[bool]string{false: "substitute\n", true: "real\n"} {
		if got, err := (Runner{Repo: r, NoReplace: noReplace}).ReadObject(t.Context(), "HEAD:a"); string(got) != want {
			t.Errorf("with NoReplace %v: %q, %v", noReplace, got, err)
		}
	}
}

func TestSizesLeavesOutWhatGitLacks(t *testing.T) {
	r := newRepo(t, "echo four >a; : >b; commit")
	a, b := sh(t, r, "git rev-parse HEAD:a"), sh(t, r, "git rev-parse HEAD:b")
	got, err := Runner{Repo: r}.Sizes(t.Context(), []string{a, "", strings.Repeat("1", 40), b})
	if !maps.Equal(got, map[string]int64{a: 5, b: 0}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
