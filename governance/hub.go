package governance

import (
	"maps"
	"os"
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
	// unrooted is set if it was given no roots, and home is then the repository around the working directory, if any.
	unrooted bool
	home     *Repo

	mu    sync.Mutex
	repos []*Repo
	known map[string]*Repo // by root; a repository that has gone may come back
	added []*Repo          // those that are not under the roots
}

// NewHub finds the repositories under the roots or, given none, the one around
// the working directory. That there is none there is not yet an error.
func NewHub(roots []string) (*Hub, error) {
	unrooted := len(roots) == 0
	if unrooted {
		if ws, err := workspace.Around("."); err == nil {
			roots = []string{ws.Root}
		}
	}
	h := &Hub{roots: roots, unrooted: unrooted, known: map[string]*Repo{}}
	repos, err := h.Rescan()
	if unrooted && len(repos) == 1 {
		h.home = repos[0]
	}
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
		h.repos = append(h.repos, h.open(ws))
	}
	for _, r := range h.added {
		if _, err := os.Stat(r.Root); err == nil && !slices.Contains(h.repos, r) {
			h.repos = append(h.repos, r)
		}
	}
	return h.repos, nil
}

// open returns a workspace's one Repo. The caller holds the lock.
func (h *Hub) open(ws *workspace.Workspace) *Repo {
	if h.known[ws.Root] == nil {
		// A repository keeps its name. A later one with the same name goes by its path.
		if slices.ContainsFunc(h.all(), func(r *Repo) bool { return r.Name == ws.Name }) {
			ws.Name = ws.Root
		}
		h.known[ws.Root] = Open(ws)
	}
	return h.known[ws.Root]
}

// add makes the hub serve one more workspace.
func (h *Hub) add(ws *workspace.Workspace) *Repo {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.open(ws)
	if !slices.Contains(h.repos, r) {
		h.repos, h.added = append(slices.Clone(h.repos), r), append(h.added, r)
	}
	return r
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
