package busy

import (
	"errors"
	"io/fs"
	"testing"
	"testing/synctest"
)

func TestRetry(t *testing.T) {
	held := errors.New("held")
	for name, c := range map[string]struct {
		failure  error
		failures int
		want     error
	}{
		"a file that is let go":   {held, 10, nil},
		"a file that stays open":  {held, 1000, held},
		"an error that will last": {fs.ErrNotExist, 1, fs.ErrNotExist},
	} {
		synctest.Test(t, func(t *testing.T) {
			operation := func() error {
				if c.failures--; c.failures >= 0 {
					return c.failure
				}
				return nil
			}
			if err := retry(operation, func(err error) bool { return errors.Is(err, held) }, patience); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		})
	}
	if err := Retry(func() error { return fs.ErrExist }); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}
