//go:build unix

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRunReportsOutputAndExitCode(t *testing.T) {
	dir := t.TempDir()
	got, err := Run(t.Context(), Command{
		Args: Shell(`echo "$A"; echo two >&2; cat; basename "$PWD"; exit 3`), Dir: dir,
		Env: []string{"A=zero", "A=one", "PATH=/usr/bin:/bin"}, Stdin: strings.NewReader("three\n"),
	})
	if want := "one\ntwo\nthree\n001\n"; err != nil || got.ExitCode != 3 || got.Output != want {
		t.Errorf("got %+v, %v; want exit 3 and %q", got, err, want)
	}
}

func TestRunKeepsStreamsApart(t *testing.T) {
	var stdout, stderr bytes.Buffer
	_, err := Run(t.Context(), Command{Args: Shell("echo out; echo err >&2; cat"), Stdout: &stdout, Stderr: &stderr})
	if err != nil || stdout.String() != "out\n" || stderr.String() != "err\n" {
		t.Errorf("got %q, %q, %v", &stdout, &stderr, err)
	}
}

func TestOneWriterGetsBothStreamsInOrder(t *testing.T) {
	var both bytes.Buffer
	script := strings.Repeat("printf a; printf b >&2; ", 200)
	if _, err := Run(t.Context(), Command{Args: Shell(script), Stdout: &both, Stderr: &both}); err != nil || both.String() != strings.Repeat("ab", 200) {
		t.Errorf("got %q, %v", &both, err)
	}
}

func TestRunNamesAMissingProgram(t *testing.T) {
	if _, err := Run(t.Context(), Command{Args: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

func TestAFailedStartLeavesTheInputUnread(t *testing.T) {
	input := strings.NewReader("kept")
	if _, err := Run(t.Context(), Command{Args: []string{"no-such-program"}, Stdin: input}); err == nil {
		t.Fatal("it ran")
	}
	if got, err := Run(t.Context(), Command{Args: Shell("cat"), Stdin: input}); err != nil || got.Output != "kept" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTimeoutEndsAProgramThatIgnoresSIGTERM(t *testing.T) {
	got, err := Run(t.Context(), Command{Args: Shell("trap '' TERM; sleep 600"), Timeout: 200 * time.Millisecond})
	if err != nil || !got.TimedOut || got.ExitCode < 128 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCancelKeepsTheOutputSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	go func() { _, _ = r.Read(make([]byte, 64)); cancel() }()
	got, err := Run(ctx, Command{Args: Shell("echo ready; sleep 600"), Stdout: w})
	if !errors.Is(err, context.Canceled) || got.TimedOut || !strings.HasPrefix(got.Output, "ready\n") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOutputKeepsHeadAndTail(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 60).Draw(t, "limit")
		c, all := newHeadTail(limit), ""
		for _, piece := range rapid.SliceOf(rapid.StringMatching(`[a-z]{0,90}`)).Draw(t, "pieces") {
			_, _ = c.Write([]byte(piece))
			all += piece
		}
		text := c.text()
		if len(all) <= limit {
			if text != all {
				t.Fatalf("got %q; want all of %q", text, all)
			}
			return
		}
		head, tail := all[:limit/3], all[len(all)-(limit-limit/3):]
		if text != fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, len(all)-limit, tail) {
			t.Fatalf("got %q from %q", text, all)
		}
	})
}
