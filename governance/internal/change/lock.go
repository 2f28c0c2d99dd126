package change

import (
	"context"
	"os"
	"time"

	"remit/internal/command/transact"
	"remit/trace"
)

// Recover finishes whatever a crash interrupted. Every change does so first; a
// process that may only read calls this when it starts.
func (s *Store) Recover(ctx context.Context) error {
	if err := s.includeOwnFolders(); err != nil {
		return err
	}
	if _, err := os.Stat(s.StateDir); err != nil || !s.Governed() {
		return nil
	}
	if err := s.resumeJournal(ctx); err != nil {
		return err
	}
	return transact.Site{Workspace: s.Workspace, ResumeJournal: s.resumeJournal}.Recover(ctx)
}

func (s *Store) resumeJournal(ctx context.Context) error {
	if !s.Governed() {
		return nil
	}
	return s.Locked(ctx, func(*trace.Writer) error { return nil })
}

// Locked runs do while no other goroutine or process can change or record anything.
func (s *Store) Locked(ctx context.Context, do func(*trace.Writer) error) error {
	s.excludeOnce.Do(s.excludeLocalFiles)
	w, err := s.Ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer w.Unlock()
	s.expirePolicy()
	if err := s.resume(w); err != nil {
		return err
	}
	return do(w)
}

// ArchiveLedger moves the records that are older than a time out of the ledger.
func (s *Store) ArchiveLedger(ctx context.Context, before time.Time) (a trace.Archive, err error) {
	err = s.Locked(ctx, func(w *trace.Writer) error {
		a, err = w.Archive(before)
		return err
	})
	return a, err
}
