package files

import (
	"context"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"remit/governance/internal/gate"
	"remit/governance/internal/jobs"
	"remit/internal/fault"
	"remit/internal/source"
	"remit/internal/text/prefilter"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
	"remit/internal/workspace/folder"
)

// Match is a line that a search found.
type Match struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Search gives each line that matches a pattern to found, until that returns
// false. It returns the files that it could not, or may not, look into.
func (s *Service) Search(
	ctx context.Context, caller Caller, pattern *regexp.Regexp, files []string, found func(Match) bool,
) (skipped []string, err error) {
	root, err := os.OpenRoot(s.store.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	x := search{root: root, readable: s.store.ReadPolicy(caller.Intent), pattern: pattern, filter: prefilter.For(pattern)}
	// All cores rule out files, a batch at a time. Those that are left are searched in order.
	const batchFiles, shareFiles = 2048, 64
	for batch := range slices.Chunk(files, batchFiles) {
		ruledOut := make([]bool, len(batch))
		_ = source.Each(ctx, (len(batch)+shareFiles-1)/shareFiles, func(share int) { // what it does not get to is searched below
			from := share * shareFiles
			x.ruleOut(batch[from:min(len(batch), from+shareFiles)], ruledOut[from:])
		})
		for i, file := range batch {
			if ruledOut[i] && i > 0 {
				continue
			}
			if jobs.Patience(ctx) <= 0 || ctx.Err() != nil {
				return nil, fault.New(fault.Timeout, "the search had not got past %s when its time ran out", file).Then("Narrow it with path or glob.")
			}
			content, err := workspace.ReadIn(root, file)
			switch {
			case errors.Is(err, workspace.ErrFolder):
			case err != nil || x.readable.Check(file) != nil:
				skipped = append(skipped, file)
			case content != nil && !content.IsLink() && !textdiff.Binary(content.Data):
				if !x.searchText(file, content.Data, found) {
					return skipped, nil
				}
			}
		}
	}
	return skipped, nil
}

type search struct {
	root     *os.Root
	readable gate.ReadPolicy
	pattern  *regexp.Regexp
	filter   prefilter.Filter
}

var searchBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// ruleOut marks the files that may be read, and certainly have no match.
func (x search) ruleOut(files []string, ruledOut []bool) {
	buffer := searchBuffers.Get().(*[256 << 10]byte)
	defer searchBuffers.Put(buffer)
	for i := 0; i < len(files); {
		parent, _ := path.Split(files[i])
		dir, err := x.root.Open(parent + ".")
		for ; i < len(files); i++ {
			if other, name := path.Split(files[i]); other != parent {
				break
			} else if err == nil && x.readable.Check(files[i]) == nil {
				data, ok := folder.ReadSmall(dir, name, buffer[:])
				ruledOut[i] = ok && (textdiff.Binary(data) || !x.matches(data))
			}
		}
		dir.Close()
	}
}

// matches reports whether any line of a text matches.
func (x search) matches(text []byte) bool {
	for _, line := range x.filter.Lines(text) {
		if x.pattern.Match(line) {
			return true
		}
	}
	return false
}

func (x search) searchText(file string, text []byte, found func(Match) bool) bool {
	const contextBefore, longest = 80, 240
	for number, line := range x.filter.Lines(text) {
		at := x.pattern.FindIndex(line)
		if at == nil {
			continue
		}
		if len(line) > longest {
			from := max(0, at[0]-contextBefore)
			line = slices.Concat([]byte("…"), line[from:min(len(line), from+longest)], []byte("…"))
		}
		if !found(Match{File: file, Line: number, Text: strings.ToValidUTF8(string(line), "\uFFFD")}) {
			return false
		}
	}
	return true
}
