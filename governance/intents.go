package governance

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// AddIntent declares an intent on a person's word, and sets remit up if it is
// the first. An intent without an id gets one from its name.
func (r *Repo) AddIntent(ctx context.Context, cause Cause, in intent.Intent) (*intent.Intent, error) {
	if err := checkNew(&in); err != nil {
		return nil, err
	}
	if _, err := r.Init(); err != nil {
		return nil, err
	}
	err := r.Locked(ctx, func(w *trace.Writer) error {
		p, err := r.Policy()
		if err != nil {
			return err
		}
		if in.ID == "" {
			in.ID = intent.IDFor(in.Name, func(id string) bool { return p.Intents.Find(id) != nil })
		}
		cause.Intent = in.ID
		return r.editIntents(w, cause, "added", Payload{"name": in.Name, "owned_scope": in.OwnedScope},
			func(data []byte) ([]byte, error) { return intent.Add(data, in) })
	})
	return &in, err
}

// checkNew tidies an intent that is about to be written, and refuses one that
// would be of no use.
func checkNew(in *intent.Intent) error {
	in.ID, in.Name = strings.TrimSpace(in.ID), strings.Join(strings.Fields(in.Name), " ")
	if in.Status == "" {
		in.Status = intent.Pending
	}
	if in.Name == "" {
		return fault.New(fault.Validation, "an intent needs a name").Then("Say in a few words what the work is for.")
	}
	in.Constraints = trimAll(in.Constraints)
	var criteria []intent.Criterion
	for _, c := range in.Criteria {
		c.Text, c.Run = strings.TrimSpace(c.Text), strings.TrimSpace(c.Run)
		if c.Text == "" {
			c.Text = c.Run
		}
		if c.Text != "" {
			criteria = append(criteria, c)
		}
	}
	in.Criteria, in.DependsOn = criteria, trimAll(in.DependsOn)
	in.OwnedScope = trimAll(in.OwnedScope)
	return checkGlobs(in.OwnedScope)
}

func trimAll(texts []string) []string {
	var trimmed []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" && !slices.Contains(trimmed, text) {
			trimmed = append(trimmed, text)
		}
	}
	return trimmed
}

func checkGlobs(globs []string) error {
	const next = `Give paths or globs from the repository root, such as "src/auth/**".`
	if len(globs) == 0 {
		return fault.New(fault.Validation, "the scope is empty").Then(next)
	}
	for _, glob := range globs {
		if problem := intent.CheckGlob(glob); problem != "" {
			return fault.New(fault.Validation, "%q %s", glob, problem).Then(next)
		}
	}
	return nil
}

// SetStatus changes the status of the cause's intent, and records that.
func (r *Repo) SetStatus(ctx context.Context, cause Cause, status intent.Status) error {
	return r.Locked(ctx, func(w *trace.Writer) error { return r.setStatus(w, cause, status) })
}

func (r *Repo) setStatus(w *trace.Writer, cause Cause, status intent.Status) error {
	return r.editIntents(w, cause, "status", Payload{"status": status},
		func(data []byte) ([]byte, error) { return intent.SetStatus(data, cause.Intent, status) })
}

func (r *Repo) widen(ctx context.Context, cause Cause, globs []string) error {
	return r.Locked(ctx, func(w *trace.Writer) error {
		return r.editIntents(w, cause, "widened", Payload{"paths": globs},
			func(data []byte) ([]byte, error) { return intent.Widen(data, cause.Intent, globs) })
	})
}

// BeginLocked does what the first use of an intent calls for, and little at later ones.
func (r *Repo) BeginLocked(ctx context.Context, w *trace.Writer, cause Cause, in *intent.Intent) error {
	if err := r.keepStart(ctx, in.ID); err != nil || in.Status != intent.Pending {
		return err
	}
	// Another process may have started it, or a person closed it, meanwhile.
	p, err := r.Policy()
	if err != nil {
		return err
	}
	if in, err = p.Open(in.ID); err != nil || in.Status != intent.Pending {
		return err
	}
	return r.setStatus(w, cause, intent.InProgress)
}

// editIntents rewrites the intents file under the lock, and records why.
func (r *Repo) editIntents(w *trace.Writer, cause Cause, action string, payload Payload, edit func([]byte) ([]byte, error)) error {
	data, err := yamlfile.Read(r.Path(intent.File), intent.File)
	if err == nil {
		data, err = edit(data)
	}
	if err == nil {
		err = r.writeOwn(intent.File, data)
	}
	if err == nil {
		err = r.append(w, Note{Cause: cause, Event: trace.Intent, Action: action, Payload: payload})
	}
	if err != nil {
		return err
	}
	r.touchMap()
	return w.Sync()
}

// writeOwn replaces one of remit's files while the lock is held. The temporary
// file waits in the state folder, where a crash leaves no litter in the tree,
// unless that is on another file system.
func (r *Repo) writeOwn(rel string, data []byte) error {
	kind, exists := r.Kind(rel)
	if exists && !kind.IsRegular() || atomicfile.WriteVia(filepath.Join(r.StateDir, "next"), r.Path(rel), data, 0o644) != nil {
		if err := atomicfile.Write(r.Path(rel), data, 0o644); err != nil {
			return workspace.Explain(rel, err)
		}
	}
	r.noteOwn(rel, data)
	return nil
}
