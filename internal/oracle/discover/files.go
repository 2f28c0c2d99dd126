package discover

import (
	"maps"
	"slices"

	"remit/internal/workspace"
)

// ProfileFile holds what the last survey found.
const ProfileFile = ".orchestration/codebase_profile.yaml"

// Status says what writing a proposed contract would do.
type Status string

// The statuses.
const (
	New       Status = "new"       // there is no such file
	Changed   Status = "changed"   // it replaces an earlier proposal
	Unchanged Status = "unchanged" // the file says the same already
	Edited    Status = "edited"    // a person wrote or edited the file, so it stays
)

// Contract is a proposed contract file.
type Contract struct {
	Path    string `json:"path"`
	Status  Status `json:"status"`
	Content string `json:"content"`
}

// Due reports whether the contract is to be written.
func (c Contract) Due() bool { return c.Status == New || c.Status == Changed }

// Compare compares each proposed contract with the workspace's file of that name.
func (p *Proposal) Compare(ws *workspace.Workspace) ([]Contract, error) {
	contracts := []Contract{}
	for _, path := range slices.Sorted(maps.Keys(p.Contracts)) {
		c := Contract{Path: path, Content: string(p.Contracts[path])}
		var err error
		if c.Status, err = c.StatusIn(ws); err != nil {
			return nil, err
		}
		contracts = append(contracts, c)
	}
	return contracts, nil
}

// StatusIn says what writing the contract to a workspace would do now.
func (c Contract) StatusIn(ws *workspace.Workspace) (Status, error) {
	old, err := ws.Read(c.Path)
	switch {
	case err != nil:
		return Edited, err
	case old == nil:
		return New, nil
	case string(unixLines(old.Data)) == c.Content:
		return Unchanged, nil
	case untouched(old.Data):
		return Changed, nil
	}
	return Edited, nil
}

// YAML returns the text of the profile's file. It holds no time, so the same
// code gives the same file.
func (p Profile) YAML() ([]byte, error) {
	body, err := toYAML(p, nil)
	return append([]byte("# Written by `remit discover`. The next run replaces it.\n"), body...), err
}
