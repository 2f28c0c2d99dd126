package dashboard

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/words"
)

const (
	windowLines = 2000
	longestLine = 2000
)

// blameWindow is a whole file's attribution, and a window of its lines.
type blameWindow struct {
	*governance.Blame
	First int      `json:"first"`
	Text  []string `json:"lines"`
}

// fileBlame returns the window that contains the query's line.
func fileBlame(req *http.Request, r *governance.Repo) (blameWindow, error) {
	p, err := r.Policy()
	if err != nil {
		return blameWindow{}, err
	}
	blame, err := r.Blame(req.Context(), req.URL.Query().Get("path"), 0, 0)
	if fault.Is(err, fault.NotFound) {
		return blameWindow{}, fault.New(fault.NotFound, "%s has no file %s now", r.Name, req.URL.Query().Get("path")).
			Then("It may have been deleted or moved, or be on another branch. Its timeline shows what agents did to it.")
	} else if err != nil {
		return blameWindow{}, err
	}
	if p.Secret(blame.Path) || slices.Contains(strings.Split(strings.ToLower(blame.Path), "/"), ".git") {
		return blameWindow{}, fault.New(fault.Forbidden, "%s may hold secrets, so the page does not show it", blame.Path).Then("Its timeline shows who changed it.")
	}
	line, _ := strconv.Atoi(req.URL.Query().Get("line")) // anything else means the first
	start := max(0, min(line, len(blame.Lines))-1) / windowLines * windowLines
	c := blameWindow{blame, start + 1, []string{}}
	for _, text := range blame.Lines[start:min(start+windowLines, len(blame.Lines))] {
		c.Text = append(c.Text, words.Clip(strings.TrimRight(text, "\r\n"), longestLine))
	}
	return c, nil
}
