package governance

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/text/textdiff"
)

// Decide returns the gate's verdict on a change. It records nothing, and asks nobody.
func (r *Repo) Decide(c Change) (Verdict, error) {
	p, err := r.Policy()
	if err != nil {
		return Verdict{}, err
	}
	return r.verdict(p, &c)
}

func (r *Repo) verdict(p *Policy, c *Change) (Verdict, error) {
	halt, err := r.violationRule(p)
	if err != nil {
		return Verdict{}, err
	}
	phase, err := r.phaseRule(p, c.Intent)
	if err != nil {
		return Verdict{}, err
	}
	return decide(p, c, halt, phase), nil
}

// pass is verdict with a refusal as the error.
func (r *Repo) pass(p *Policy, c *Change) (Verdict, error) {
	v, err := r.verdict(p, c)
	if v.Refusal != nil {
		err = v.Refusal
	}
	return v, err
}

// Judge is the gate for a door that does not write by itself. It records a
// refusal, and asks a person where the gate wants one; an approval is added to
// the change's grants. A nil error lets the change go ahead.
func (r *Repo) Judge(ctx context.Context, c *Change) (Verdict, error) {
	p, err := r.Policy()
	if err != nil {
		return Verdict{}, r.Refuse(ctx, c.Cause, err)
	}
	v, err := r.pass(p, c)
	switch {
	case err != nil:
		return v, r.Refuse(ctx, c.Cause, err)
	case len(v.Ask) > 0:
		return v, r.requireFor(ctx, p, c, v.Ask)
	}
	return v, nil
}

// requireFor gets a person's approval of exactly this change.
func (r *Repo) requireFor(ctx context.Context, p *Policy, c *Change, reasons []string) error {
	key := []string{c.Call}
	for _, f := range c.Files {
		key = append(key, f.Path)
		if c.Call == "" {
			key = append(key, f.Before.Hash(), fingerprint(f.After, true))
		}
	}
	grant, err := r.Require(ctx, Request{
		Cause:   c.Cause,
		Title:   c.Tool + " " + listPaths(c.Paths()),
		Detail:  Diff(p, c.Files),
		Reasons: reasons,
		Key:     strings.Join(key, "\x00"),
		Class:   "change: " + strings.Join(reasons, "; "),
	})
	if err == nil {
		c.Grants = append(c.Grants, grant)
	}
	return err
}

// Diff shows some changes to a person, with the content of secrets files left out.
func Diff(p *Policy, files []FileChange) string {
	const limit = 200 << 10
	var out strings.Builder
	moved := origins(files)
	for _, f := range files {
		if _, gone := moved[f.Path]; gone && f.After == nil {
			continue
		}
		from, to, before := "a/"+f.Path, "b/"+f.Path, f.Before
		switch {
		case f.From != "":
			from, before = "a/"+f.From, moved[f.From]
		case f.Before == nil:
			from = "/dev/null"
		case f.After == nil:
			to = "/dev/null"
		}
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", from, to)
		if before != nil && f.After != nil && before.Mode != f.After.Mode {
			fmt.Fprintf(&out, "mode %v becomes %v\n", before.Mode, f.After.Mode)
		} else if f.After.IsLink() {
			out.WriteString("a symbolic link, which leads to:\n")
		}
		if p.Secret(f.Path) || f.From != "" && p.Secret(f.From) {
			out.WriteString("(a secrets file: its content is not shown)\n")
		} else {
			out.WriteString(textdiff.Unified(before.Bytes(), f.After.Bytes(), limit-out.Len()))
		}
	}
	return out.String()
}
