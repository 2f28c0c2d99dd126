package contracts

import (
	"context"
	"fmt"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/oracle/discover"
	"remit/internal/spec/config"
	"remit/internal/spec/yamlfile"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
)

// Discovery is what a survey of the working tree found and proposes.
type Discovery struct {
	Profile   discover.Profile    `json:"profile"`
	Contracts []discover.Contract `json:"contracts"`
	Written   []string            `json:"written"`
}

// Discover surveys the working tree. It writes nothing.
func (s *Service) Discover(ctx context.Context) (*Discovery, error) {
	g, err := s.Oracle().Graph(ctx)
	if err != nil {
		return nil, err
	}
	proposal, err := discover.Survey(ctx, s.Oracle(), g)
	if err != nil {
		return nil, err
	}
	contracts, err := proposal.Compare(s.store.Workspace)
	return &Discovery{Profile: proposal.Profile, Contracts: contracts, Written: []string{}}, err
}

// Adopt writes a discovery's files once a person has approved their exact content.
func (s *Service) Adopt(ctx context.Context, cause gate.Cause, d *Discovery) error {
	var detail strings.Builder
	var names []string
	for _, c := range d.Contracts {
		if !c.Due() {
			continue
		}
		old, err := s.store.Read(c.Path)
		if err != nil {
			return err
		}
		names = append(names, c.Path)
		fmt.Fprintf(&detail, "--- %s\n+++ %[1]s\n%s\n", c.Path, textdiff.Unified(old.Bytes(), []byte(c.Content), yamlfile.MaxBytes))
	}
	if names == nil {
		return s.SaveProfile(d)
	}
	cause.Intent = ""
	grant, err := s.approvals.Require(ctx, approval.Request{
		Cause: cause, Title: "write " + words.List(names), Detail: detail.String(),
		Reasons: []string{"only a person sets the contracts"}, Key: detail.String(),
	})
	if err == nil {
		err = s.SaveDiscovery(d)
	}
	if err == nil {
		_, err = s.store.Note(ctx, change.UseOf(grant, cause))
	}
	return err
}

// SaveDiscovery writes the contracts that are new or out of date, the profile and the
// schemas.
func (s *Service) SaveDiscovery(d *Discovery) error {
	for _, c := range d.Contracts {
		// A person may have edited the file since the survey.
		status, err := c.StatusIn(s.store.Workspace)
		if err == nil && c.Due() && status == c.Status {
			err = s.setup.Save(c.Path, []byte(c.Content), &d.Written)
		}
		if err != nil {
			return err
		}
	}
	written, err := s.setup.SaveSchemas()
	d.Written = append(d.Written, written...)
	if err != nil {
		return err
	}
	return s.SaveProfile(d)
}

// SaveProfile writes the profile alone, where remit is set up.
func (s *Service) SaveProfile(d *Discovery) error {
	text, err := d.Profile.YAML()
	if err != nil || !s.store.Governed() {
		return err
	}
	return s.setup.Save(discover.ProfileFile, text, &d.Written)
}

// SaveVerify puts the discovered commands in the config as verify, unless a
// person has set that already. The rest of the file stays as it is.
func (s *Service) SaveVerify(d *Discovery) error {
	if isSet, err := s.setup.HasSetting("verify"); isSet || err != nil || len(d.Profile.Commands) == 0 {
		return err
	}
	var checks []config.NamedCheck
	for _, c := range d.Profile.Commands {
		checks = append(checks, config.NamedCheck{Kind: c.Name, Check: config.Check{Run: c.Run}})
	}
	if err := s.setup.AddChecks(checks); err != nil {
		return err
	}
	d.Written = append(d.Written, config.File)
	return nil
}
