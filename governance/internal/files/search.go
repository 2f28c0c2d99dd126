package files

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"remit/governance/internal/jobs"
	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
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
	readable := s.store.ReadPolicy(caller.Intent)
	root, err := os.OpenRoot(s.store.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range files {
		if jobs.Patience(ctx) <= 0 || ctx.Err() != nil {
			return nil, fault.New(fault.Timeout, "the search had not got past %s when its time ran out", file).Then("Narrow it with path or glob.")
		}
		content, err := workspace.ReadIn(root, file)
		switch {
		case errors.Is(err, workspace.ErrFolder):
		case err != nil || readable.Check(file) != nil:
			skipped = append(skipped, file)
		case content != nil && !content.IsLink() && !textdiff.Binary(content.Data):
			if !searchText(pattern, file, bytes.ReplaceAll(content.Data, []byte("\r\n"), []byte("\n")), found) {
				return skipped, nil
			}
		}
	}
	return skipped, nil
}

func searchText(pattern *regexp.Regexp, file string, text []byte, found func(Match) bool) bool {
	const contextBefore, longest = 80, 240
	if !pattern.Match(text) {
		return true
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		line = bytes.TrimSuffix(line, []byte("\n"))
		at := pattern.FindIndex(line)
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
