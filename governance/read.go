package governance

import (
	"bytes"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// Read returns a file's resolved path and content, and notes that the connection
// has seen it. It needs no intent.
func (w *Work) Read(ctx context.Context, given string) (string, *Content, error) {
	r := w.Repo
	path, err := r.Resolve(given)
	if err == nil {
		err = r.ReadPolicy(w.Intent).Check(path)
	}
	if err != nil {
		return "", nil, r.Refuse(ctx, w.Cause, err)
	}
	content, err := r.Read(path)
	if err != nil {
		return "", nil, err
	}
	if w.saw(path, content.Hash()); content == nil {
		return "", nil, missing(path)
	}
	return path, content, nil
}

// List returns the files under a folder that git does not ignore. A glob without
// a slash is matched against names; one with a slash against paths, from the
// folder or from the root.
func (w *Work) List(ctx context.Context, folder, glob string) ([]string, error) {
	r := w.Repo
	if folder == "" {
		folder = "."
	}
	top, err := r.Resolve(folder)
	if err != nil {
		return nil, r.Refuse(ctx, w.Cause, err)
	}
	if _, exists := r.Kind(top); !exists {
		return nil, missing(top)
	}
	if glob = strings.TrimPrefix(glob, "./"); glob != "" && !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fault.New(fault.Validation, "%q is not a valid glob", glob).Then(`Use a glob such as "*.go" or "src/**/*.ts".`)
	}
	files, err := r.Files(ctx)
	return slices.DeleteFunc(files, func(file string) bool {
		rest, within := strings.CutPrefix(file, top+"/")
		if !within && top != "." && file != top {
			return true
		}
		return glob != "" && !doublestar.MatchUnvalidated(glob, file) && !doublestar.MatchUnvalidated(glob, rest)
	}), err
}

// Match is a line that a search found.
type Match struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Search gives each line that matches a pattern to found, until that returns
// false. It returns the files that it could not, or may not, look into.
func (w *Work) Search(ctx context.Context, pattern *regexp.Regexp, files []string, found func(Match) bool) (skipped []string, err error) {
	readable := w.Repo.ReadPolicy(w.Intent)
	root, err := os.OpenRoot(w.Repo.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range files {
		if Patience(ctx) <= 0 || ctx.Err() != nil {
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
	const lead, longest = 80, 240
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
			from := max(0, at[0]-lead)
			line = slices.Concat([]byte("…"), line[from:min(len(line), from+longest)], []byte("…"))
		}
		if !found(Match{File: file, Line: number, Text: strings.ToValidUTF8(string(line), "\uFFFD")}) {
			return false
		}
	}
	return true
}
