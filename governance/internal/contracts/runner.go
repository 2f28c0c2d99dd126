package contracts

import (
	"context"
	"errors"

	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/oracle"
	"remit/internal/text/mask"
)

// AllowUnsandboxed lets command checks run where there is no sandbox, as they do for a
// person. Call it before any check.
func (s *Service) AllowUnsandboxed() { s.unsandboxed = true }

// sandboxedRunner runs command checks in the sandbox, or not at all: what they
// run is code that an agent may have written.
func (s *Service) sandboxedRunner(root string) oracle.Runner {
	return func(ctx context.Context, command, dir string) (int, string, error) {
		p, err := s.store.Policy()
		if err != nil {
			return 0, "", err
		}
		site, err := s.store.Site(p).At(root)
		if err != nil {
			return 0, "", err
		}
		tx, err := site.Begin(ctx, sandbox.Command{Args: sandbox.Shell(command), Dir: site.Workspace.Path(dir)})
		switch {
		case errors.Is(err, transact.ErrNoSandbox) && s.unsandboxed:
			res, err := sandbox.Run(ctx, sandbox.Command{Args: sandbox.Shell(command), Dir: site.Workspace.Path(dir)})
			return res.ExitCode, mask.Secrets(res.Output), err
		case errors.Is(err, transact.ErrNoSandbox):
			return 0, "", errors.New("command checks need the sandbox, and there is none here; a person can run them with `remit check`")
		case err != nil:
			return 0, "", err
		}
		defer tx.Close()
		return tx.ExitCode, mask.Secrets(tx.Output), nil
	}
}

func (s *Service) runUnsandboxed(ctx context.Context, command, dir string) (int, string, error) {
	res, err := sandbox.Run(ctx, sandbox.Command{Args: sandbox.Shell(command), Dir: s.store.Path(dir)})
	return res.ExitCode, res.Output, err
}
