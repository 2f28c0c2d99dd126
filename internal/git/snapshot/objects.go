package snapshot

import (
	"context"

	"remit/internal/git"
)

// Objects returns a reader of the files of snapshots, by their ids. It must be closed.
func (s *Store) Objects(ctx context.Context) *git.Objects { return s.runner().Objects(ctx) }
