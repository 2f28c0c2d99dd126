package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"remit/internal/fault"
)

// Runner runs git in a repository. Only Repo must be set.
//
// Every command takes no optional lock, so that remit never makes a person's own
// git command fail. It never prompts, prints its messages in English, and does
// not inherit the variables that point git at another repository.
type Runner struct {
	Repo *Repo

	// GitDir and WorkTree replace the repository's own. Set both or neither.
	GitDir, WorkTree string
	// Index is the index file to use instead of the repository's.
	Index string
	// ObjectDir is the folder to which new objects are written instead of the
	// repository's, whose objects can still be read.
	ObjectDir string
	// ExtraObjectDir is a further folder from which objects are read.
	ExtraObjectDir string

	// Config holds settings as "name=value". They override all others.
	Config []string
	// NoInheritedConfig drops the settings that an enclosing `git -c` passed down.
	NoInheritedConfig bool
	// NoHooks turns off hooks and the file system monitor, which run programs, and
	// the settings that would make git refuse or overlook a file that it adds.
	NoHooks bool
	// NoReplace reads each object itself, even if `git replace` has substituted another.
	NoReplace bool
	// AsRemit makes remit the author and committer of new commits.
	AsRemit bool
	// Buffered lets git write its output in large blocks instead of line by line.
	Buffered bool
	// DieWithParent ends git if this process is killed. It works only on Linux.
	DieWithParent bool
}

// Command prepares a git command. Run it with [Output].
func (r Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.workTree()
	cmd.Env = r.Env()
	if r.DieWithParent {
		dieWithParent(cmd)
	}
	return cmd
}

func (r Runner) workTree() string {
	if r.WorkTree != "" {
		return r.WorkTree
	}
	return r.Repo.Root
}

// Run runs git and returns its standard output.
func (r Runner) Run(ctx context.Context, args ...string) ([]byte, error) {
	return Output(r.Command(ctx, args...))
}

// Pipe is [Runner.Run] with standard input.
func (r Runner) Pipe(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := r.Command(ctx, args...)
	cmd.Stdin = bytes.NewReader(input)
	return Output(cmd)
}

// Text is [Runner.Run] for a command that prints one value, such as an object's id.
func (r Runner) Text(ctx context.Context, args ...string) (string, error) {
	return Trimmed(r.Run(ctx, args...))
}

// Run runs git in the working tree, with no options, and returns its standard output.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return Output(r.Command(ctx, args...))
}

// Command prepares a git command in the working tree, with no options.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	return Runner{Repo: r}.Command(ctx, args...)
}

// Output runs a command from [Runner.Command]. Its error quotes what git said.
func Output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, fmt.Errorf("git %s: %s (%w)", cmd.Args[1], bytes.TrimSpace(exit.Stderr), err)
	}
	return out, explainMissingGit(err)
}

// Start starts a command from [Runner.Command] without waiting for it.
func Start(cmd *exec.Cmd) error { return explainMissingGit(cmd.Start()) }

func explainMissingGit(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fault.New(fault.Internal, "git is not on remit's PATH").
			Then("Install git, or register the server again with `remit install`, which records the PATH.")
	}
	return err
}

// ExitCode returns the exit status in a git command's error, or -1 if it has none.
// Many commands exit with 1 to say that they found nothing.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// Trimmed returns a command's output without the white space around it.
func Trimmed(out []byte, err error) (string, error) { return string(bytes.TrimSpace(out)), err }

// Fields splits the output of a git command that was given -z.
func Fields(out []byte) []string {
	return slices.DeleteFunc(strings.Split(string(out), "\x00"), func(field string) bool { return field == "" })
}
