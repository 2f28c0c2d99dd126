package governance

import (
	"maps"
	"slices"
	"sync"

	"remit/governance/internal/approval"
	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
	"remit/internal/workspace"
)

// Hub is the set of repositories that one process serves.
type Hub struct {
	roots []string

	mu    sync.Mutex
	repos []*Repo
	known map[string]*Repo // by root; a repository that has gone may come back
}

// NewHub finds the repositories under the roots or, given none, the one around
// the working directory. That there is none there is not yet an error.
func NewHub(roots []string) (*Hub, error) {
	if len(roots) == 0 {
		if ws, err := workspace.Around("."); err == nil {
			roots = []string{ws.Root}
		}
	}
	h := &Hub{roots: roots, known: map[string]*Repo{}}
	_, err := h.Rescan()
	return h, err
}

// Repos returns the repositories as they were last found.
func (h *Hub) Repos() []*Repo {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.repos
}

// Rescan looks for repositories again, since people clone while servers run.
func (h *Hub) Rescan() ([]*Repo, error) {
	found, err := workspace.Under(h.roots)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.repos = nil
	for _, ws := range found {
		if h.known[ws.Root] == nil {
			// A repository keeps its name. A later one with the same name goes by its path.
			if slices.ContainsFunc(h.all(), func(r *Repo) bool { return r.Name == ws.Name }) {
				ws.Name = ws.Root
			}
			h.known[ws.Root] = Open(ws)
		}
		h.repos = append(h.repos, h.known[ws.Root])
	}
	return h.repos, nil
}

func (h *Hub) all() []*Repo { return slices.Collect(maps.Values(h.known)) }

// Find returns the repository with a name, or with that root.
func (h *Hub) Find(name string) (*Repo, error) {
	named := func(r *Repo) bool { return r.Name == name || r.Root == name }
	repos := h.Repos()
	if !slices.ContainsFunc(repos, named) {
		var err error
		if repos, err = h.Rescan(); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(repos, named); i >= 0 {
		return repos[i], nil
	} else if len(repos) == 0 {
		return nil, errNoRoot()
	}
	return nil, fault.New(fault.NotFound, "there is no workspace %.100q; did you mean %q?", name, yamlfile.Nearest(name, names(repos))).
		With("workspaces", names(repos)).Then("Use a name that workspace_list shows.")
}

// Advertise makes a dashboard of the hub's repositories known, until end is
// called or the process dies.
func (h *Hub) Advertise(url string, watched bool) (end func(), err error) {
	var roots []string
	for _, r := range h.Repos() {
		roots = append(roots, r.Root)
	}
	return approval.Advertise(url, roots, watched)
}

// Close closes every repository.
func (h *Hub) Close() {
	h.mu.Lock()
	repos := h.all()
	h.mu.Unlock()
	for _, r := range repos {
		r.Close()
	}
}

func errNoRoot() error {
	return fault.New(fault.NoWorkspace, "remit was started outside any repository, and without --root").
		Then(`A person must add "--root", "/path/to/repository" to this server's args in the client's settings, or run "remit install CLIENT" in the repository.`)
}

func names(repos []*Repo) []string {
	const listed = 100
	var names []string
	for _, r := range repos[:min(len(repos), listed)] {
		names = append(names, r.Name)
	}
	return names
}
