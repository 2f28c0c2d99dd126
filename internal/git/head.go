package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Head is the branch and the commit that a working tree has checked out.
type Head struct {
	Branch   string // empty when detached
	Revision string // empty before the first commit
}

// Head reads HEAD without starting git, since every record needs it.
func (r *Repo) Head() Head {
	line := firstLine(filepath.Join(r.Dir, "HEAD"))
	ref, symbolic := strings.CutPrefix(line, "ref: ")
	if !symbolic {
		return Head{Revision: line}
	}
	revision := firstLine(filepath.Join(r.CommonDir, ref))
	if revision == "" {
		revision = r.packedRef(ref)
	}
	// A repository that uses reftable puts this placeholder in HEAD, and a branch may
	// point at another branch. Only git can resolve those.
	if ref == "refs/heads/.invalid" || strings.HasPrefix(revision, "ref: ") {
		return r.askHead()
	}
	return Head{Branch: strings.TrimPrefix(ref, "refs/heads/"), Revision: revision}
}

func (r *Repo) packedRef(ref string) string {
	packed, _ := os.ReadFile(filepath.Join(r.CommonDir, "packed-refs"))
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

func (r *Repo) askHead() Head {
	// Each command prints nothing, and fails, when there is no answer.
	branch, _ := r.Run(context.Background(), "symbolic-ref", "--quiet", "--short", "HEAD")
	revision, _ := r.Run(context.Background(), "rev-parse", "--quiet", "--verify", "HEAD")
	return Head{Branch: string(bytes.TrimSpace(branch)), Revision: string(bytes.TrimSpace(revision))}
}

// Moves returns a value that changes whenever HEAD has moved, even if it has since
// come back to the same commit. head is the current HEAD.
func (r *Repo) Moves(head Head) string {
	var logged int64
	if info, err := os.Stat(filepath.Join(r.Dir, "logs", "HEAD")); err == nil {
		logged = info.Size()
	}
	return fmt.Sprintf("%s@%s+%d", head.Branch, head.Revision, logged)
}
