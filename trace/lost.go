package trace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"remit/internal/workspace/atomicfile"
)

const (
	// committedListFile names the segments that have been found in a commit. They may come
	// and go with branches, and are never written again.
	committedListFile = "ledger.committed"
	// lostWithin is how long git's reflog is sure to remember a commit. An older segment
	// that is missing may have been on a branch that was deleted.
	lostWithin  = 30 * 24 * time.Hour
	segmentTime = "20060102T150405.000Z"
)

// restoreLost writes again, from the ledger, the files under trace/ that were deleted
// before git had them, as by `git clean`. A file that is in a stash stays away until the
// stash is dropped, since git would refuse to put it back over a copy.
func (w *Writer) restoreLost() error {
	if w.head.Segment.Name == "" || w.head.Checked == w.sharedStamp() {
		return nil
	}
	missing := w.missingSegments()
	if len(missing) > 0 {
		if err := w.leaveToGit(missing); err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		if err := w.rewrite(missing); err != nil {
			return err
		}
	}
	w.head.Checked = w.sharedStamp()
	return w.saveHead()
}

// sharedStamp changes whenever a file under trace/ comes or goes, or a stash does.
func (w *Writer) sharedStamp() string {
	paths := []string{w.ws.Path(SharedDir)}
	if w.ws.Git != nil {
		paths = append(paths, filepath.Join(w.ws.Git.CommonDir, "logs", "refs", "stash"))
	}
	stamp := "-"
	for _, each := range paths {
		if info, err := os.Stat(each); err == nil {
			stamp += fmt.Sprintf(" %d %d", info.ModTime().UnixNano(), info.Size())
		}
	}
	return stamp
}

// segmentSizes returns the size of each segment that this checkout has written.
func (l *Ledger) segmentSizes(current segment) map[string]int64 {
	sizes := map[string]int64{current.Name: current.Size}
	finished, _ := os.ReadFile(l.statePath(segmentListFile))
	for line := range strings.Lines(string(finished)) {
		name, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		sizes[name], _ = strconv.ParseInt(size, 10, 64)
	}
	return sizes
}

// missingSegments returns the sizes of the recent segments that are not under trace/, and not known to be committed.
func (w *Writer) missingSegments() map[string]int64 {
	missing := w.segmentSizes(w.head.Segment)
	committed, _ := os.ReadFile(w.statePath(committedListFile))
	for name := range strings.FieldsSeq(string(committed)) {
		delete(missing, name)
	}
	oldest := time.Now().UTC().Add(-lostWithin).Format(segmentTime)
	for name, size := range missing {
		if name < oldest || size == 0 {
			delete(missing, name)
		} else if _, err := os.Lstat(w.sharedPath(name)); !os.IsNotExist(err) {
			delete(missing, name)
		}
	}
	return missing
}

// leaveToGit takes out of missing the segments that a commit or a stash holds.
func (w *Writer) leaveToGit(missing map[string]int64) error {
	if w.ws.Git == nil {
		return nil
	}
	since := "--since=" + time.Now().Add(-lostWithin).Format(time.RFC3339)
	log, err := w.ws.Git.Run(context.Background(), "log", "--reflog", "--branches", "--tags", "--remotes", "--full-history", "--root", since,
		"--no-show-signature", "--no-renames", "--diff-filter=A", "--name-only", "--format=%x00%s", "--", SharedDir)
	if err != nil {
		return err
	}
	var committed []byte
	for commit := range strings.SplitSeq(string(log), "\x00") {
		subject, files, _ := strings.Cut(commit, "\n")
		stash := strings.HasPrefix(subject, "untracked files on ") || strings.HasPrefix(subject, "index on ")
		for file := range strings.Lines(files) {
			name := path.Base(strings.TrimSpace(file))
			if _, wanted := missing[name]; wanted && !stash {
				committed = append(committed, name+"\n"...)
			}
			delete(missing, name)
		}
	}
	if len(committed) == 0 {
		return nil
	}
	return appendTo(w.statePath(committedListFile), committed)
}

// rewrite makes segments from the ledger, byte for byte as they were. Each starts at the
// record that it is named after.
func (w *Writer) rewrite(sizes map[string]int64) error {
	bySuffix := map[string]string{}
	for name := range sizes {
		bySuffix[name[strings.LastIndexByte(name, '-'):]] = name
	}
	// A segment whose records were published again under another name is not lost.
	present, err := w.SharedFiles()
	if err != nil {
		return err
	}
	for _, file := range present {
		delete(bySuffix, file[max(0, strings.LastIndexByte(file, '-')):])
	}
	var name string
	var content []byte
	for entry, err := range w.All() {
		if err != nil {
			return err
		} else if !entry.Linked() {
			continue
		}
		if starts, ok := bySuffix[segmentSuffix(claimedHash(entry.Raw))]; ok {
			name, content = starts, nil
		}
		if name == "" || !entry.Intact() || !entry.Record().Metadata.Shared {
			continue
		}
		if content = append(append(content, entry.Raw...), '\n'); int64(len(content)) < sizes[name] {
			continue
		}
		if err := os.MkdirAll(w.ws.Path(SharedDir), 0o755); err != nil {
			return err
		}
		if err := atomicfile.WriteVia(w.statePath("segment.next"), w.sharedPath(name), content, 0o644); err != nil {
			return err
		}
		name = ""
	}
	return nil
}
