package tools

import (
	"context"
	"regexp"

	"remit/governance"
	"remit/internal/fault"
)

func init() { register("files", searchFiles) }

func searchFiles() tool {
	type input struct {
		Pattern string `json:"pattern" min:"1" doc:"RE2; (?i) ignores case"`
		Glob    string `json:"glob,omitempty"`
		Path    string `json:"path,omitempty"`
		Offset  int    `json:"offset,omitempty" min:"0"`
		underIntent
	}
	type output struct {
		Matches    []governance.Match `json:"matches"`
		Truncated  bool               `json:"truncated"`
		NextOffset int                `json:"next_offset,omitempty"`
		Skipped    int                `json:"skipped_secret_or_unreadable,omitempty"`
	}
	const atMost = 200
	return define(definition{
		Name: "search_files", Title: "Search files", Effect: reads,
		Description: "Find lines that match a regular expression.",
	}, func(ctx context.Context, c *call, in input) (*output, error) {
		if _, err := regexp.Compile(in.Pattern); err != nil {
			return nil, fault.New(fault.Validation, "the pattern is not valid: %w", err).Then(`Use RE2 syntax; \Q...\E makes text literal.`)
		}
		w, err := c.reading(ctx, in.underIntent)
		if err != nil {
			return nil, err
		}
		files, err := w.List(ctx, in.Path, in.Glob)
		if err != nil {
			return nil, err
		}
		var matches []governance.Match
		seen := 0
		skipped, err := w.Search(ctx, regexp.MustCompile("(?m)"+in.Pattern), files, func(m governance.Match) bool {
			seen++
			if seen > in.Offset {
				matches = append(matches, m)
			}
			return len(matches) <= atMost
		})
		out := &output{Skipped: len(skipped)}
		out.Matches, _ = page(matches[:min(len(matches), atMost)], 0)
		out.Truncated = len(out.Matches) < len(matches)
		if out.Truncated {
			out.NextOffset = in.Offset + len(out.Matches)
		}
		return out, err
	})
}
