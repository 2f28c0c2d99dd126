package governance

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/oracle/discover"
	"remit/internal/spec/config"
	"remit/internal/spec/yamlfile"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/schemas"
)

// Discovery is what a survey of the working tree found and proposes.
type Discovery struct {
	Profile   discover.Profile    `json:"profile"`
	Contracts []discover.Contract `json:"contracts"`
	Written   []string            `json:"written"`
}

// Discover surveys the working tree. It writes nothing.
func (r *Repo) Discover(ctx context.Context) (*Discovery, error) {
	g, err := r.Oracle().Graph(ctx)
	if err != nil {
		return nil, err
	}
	proposal, err := discover.Survey(ctx, r.Oracle(), g)
	if err != nil {
		return nil, err
	}
	contracts, err := proposal.Compare(r.Workspace)
	return &Discovery{Profile: proposal.Profile, Contracts: contracts, Written: []string{}}, err
}

// Adopt writes a discovery's files once a person has approved just those.
func (w *Work) Adopt(ctx context.Context, d *Discovery) error {
	var detail strings.Builder
	var names []string
	for _, c := range d.Contracts {
		if !c.Due() {
			continue
		}
		old, err := w.Repo.Read(c.Path)
		if err != nil {
			return err
		}
		names = append(names, c.Path)
		fmt.Fprintf(&detail, "--- %s\n+++ %[1]s\n%s\n", c.Path, textdiff.Unified(old.Bytes(), []byte(c.Content), yamlfile.MaxBytes))
	}
	if names == nil {
		return w.Repo.SaveProfile(d)
	}
	cause := w.Cause
	cause.Intent = ""
	grant, err := w.Repo.Require(ctx, Request{
		Cause: cause, Title: "write " + words.List(names), Detail: detail.String(),
		Reasons: []string{"only a person sets the contracts"}, Key: detail.String(),
	})
	if err == nil {
		err = w.Repo.SaveDiscovery(d)
	}
	if err == nil {
		_, err = w.Repo.Note(ctx, UseOf(grant, cause))
	}
	return err
}

// SaveDiscovery writes the contracts that are due, the profile and the schemas.
func (r *Repo) SaveDiscovery(d *Discovery) error {
	for _, c := range d.Contracts {
		// A person may have edited the file since the survey.
		status, err := c.StatusIn(r.Workspace)
		if err == nil && c.Due() && status == c.Status {
			err = r.save(c.Path, []byte(c.Content), &d.Written)
		}
		if err != nil {
			return err
		}
	}
	written, err := r.SaveSchemas()
	if d.Written = append(d.Written, written...); err != nil {
		return err
	}
	return r.SaveProfile(d)
}

// SaveProfile writes the profile alone, where remit is set up.
func (r *Repo) SaveProfile(d *Discovery) error {
	text, err := d.Profile.YAML()
	if err != nil || !r.Governed() {
		return err
	}
	return r.save(discover.ProfileFile, text, &d.Written)
}

// SaveSchemas gives the repository the JSON Schemas that its files name for
// editors, and returns those that it had to write.
func (r *Repo) SaveSchemas() (written []string, err error) {
	files, err := schemas.Files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err = r.save(schemas.Dir+"/"+name, files[name], &written); err != nil {
			break
		}
	}
	return written, err
}

// save writes one of remit's own files if it differs, and lists it if so.
func (r *Repo) save(path string, data []byte, written *[]string) error {
	if _, err := r.Resolve(path); err != nil {
		return err
	}
	old, err := r.Read(path)
	if err != nil || bytes.Equal(bytes.ReplaceAll(old.Bytes(), []byte("\r\n"), []byte("\n")), data) {
		return err
	}
	if err := atomicfile.Write(r.Path(path), data, 0o644); err != nil {
		return workspace.Explain(path, err)
	}
	*written = append(*written, path)
	return nil
}

// SaveVerify puts the discovered commands in the config as verify, unless a
// person has set that already. The rest of the file stays as it is.
func (r *Repo) SaveVerify(d *Discovery) error {
	old, err := yamlfile.Read(r.Path(config.File), config.File)
	if err != nil {
		return err
	}
	top, err := yamlfile.Parse(config.File, old)
	isVerify := func(p yamlfile.Pair) bool { return p.Key.Value == "verify" }
	if err != nil || len(d.Profile.Commands) == 0 || slices.ContainsFunc(yamlfile.Pairs(top), isVerify) {
		return err
	}
	block := "\n# What must pass before an intent is done.\nverify:\n"
	for _, c := range d.Profile.Commands {
		block += fmt.Sprintf("  %s: %q\n", c.Name, c.Run)
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		block = "\n" + block
	}
	if bytes.Contains(old, []byte("\r\n")) {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	text := slices.Concat(old, []byte(block))
	if c, err := config.Parse(text); err != nil || c.Verify == (config.Verify{}) {
		return fault.InFile(config.File, 0, "verify cannot be added to it as it is laid out").Then("Add this by hand:\n%s", block)
	}
	return r.save(config.File, text, &d.Written)
}
