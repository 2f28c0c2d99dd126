package intents

import (
	"context"
	"os"
	"strings"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/text/words"
	"remit/trace"
)

// AddIntent adds an intent that a person has written or approved, and sets remit up if
// it is the first. An intent without an id gets one from its name.
func (s *Service) AddIntent(ctx context.Context, cause gate.Cause, in intent.Intent) (*intent.Intent, error) {
	if err := CheckNew(&in); err != nil {
		return nil, err
	}
	if cause.Actor.Human { // a proposal stays exactly as it was approved
		s.AddLockFiles(ctx, &in)
	}
	if err := s.setup.Ensure(); err != nil {
		return nil, err
	}
	err := s.store.Locked(ctx, func(w *trace.Writer) error {
		p, err := s.store.Policy()
		if err != nil {
			return err
		}
		if in.ID == "" {
			in.ID = intent.IDFor(in.Name, func(id string) bool { return p.Intents.Find(id) != nil })
		}
		cause.Intent = in.ID
		file, data, err := s.withNew(p, in)
		if err != nil {
			return err
		}
		return s.save(w, file, data, change.Note{Cause: cause, Action: "added", Payload: gate.Payload{"name": in.Name, "owned_scope": in.OwnedScope}})
	})
	return &in, err
}

// withNew returns the file that is to declare a new intent, and its content: a
// file of its own where the repository has the folder for those.
func (s *Service) withNew(p *gate.Policy, in intent.Intent) (file string, data []byte, err error) {
	taken := fault.New(fault.AlreadyExists, "the intent %s already exists", in.ID).Then("Choose another id or name.")
	if p.Intents.Find(in.ID) != nil {
		return "", nil, taken
	}
	if info, err := os.Stat(s.store.Path(intent.Dir)); err == nil && info.IsDir() {
		file, data = intent.NewFile(in)
		if _, exists := s.store.Kind(file); exists {
			return "", nil, fault.New(fault.AlreadyExists, "%s already exists", file).Then("%s", taken.Next)
		}
		return file, data, nil
	}
	if data, err = yamlfile.Read(s.store.Path(intent.File), intent.File); err == nil {
		data, err = intent.Add(data, in)
	}
	return intent.File, data, err
}

// AddLockFiles adds to a new intent's scope the lock files of the manifests in it,
// since no package can be added without changing both.
func (s *Service) AddLockFiles(ctx context.Context, in *intent.Intent) {
	files, _ := s.store.Files(ctx) // without them, the agent asks for the lock file when it needs it
	in.OwnedScope = append(in.OwnedScope, in.Scope().MissingLockFiles(files)...)
}

// CheckNew tidies an intent that is about to be written, and refuses one that
// would be of no use.
func CheckNew(in *intent.Intent) error {
	in.ID, in.Name = strings.TrimSpace(in.ID), strings.Join(strings.Fields(in.Name), " ")
	if in.Status == "" {
		in.Status = intent.Pending
	}
	if in.Name == "" {
		return fault.New(fault.Validation, "an intent needs a name").Then("Say in a few words what the work is for.")
	}
	if in.Budget.Files < 0 || in.Budget.Lines < 0 {
		return fault.New(fault.Validation, "a budget cannot be negative").Then("Give a number of 1 or more, or none.")
	}
	in.Constraints = words.Distinct(in.Constraints)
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
	in.Criteria = criteria
	in.DependsOn = words.Distinct(in.DependsOn)
	in.OwnedScope = words.Distinct(in.OwnedScope)
	return CheckGlobs(in.OwnedScope)
}

// CheckGlobs refuses a scope that is empty or has an invalid glob.
func CheckGlobs(globs []string) error {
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
func (s *Service) SetStatus(ctx context.Context, cause gate.Cause, status intent.Status) error {
	return s.store.Locked(ctx, func(w *trace.Writer) error { return s.SetStatusLocked(w, cause, status) })
}

// SetStatusLocked is like [Service.SetStatus], for a caller that holds the lock.
func (s *Service) SetStatusLocked(w *trace.Writer, cause gate.Cause, status intent.Status) error {
	return s.editIntent(w, cause, "status", gate.Payload{"status": status},
		func(file string, data []byte) ([]byte, error) {
			return intent.SetStatus(file, data, cause.Intent, status)
		})
}

// Widen adds globs to the scope of the cause's intent, and records that.
func (s *Service) Widen(ctx context.Context, cause gate.Cause, globs []string) error {
	return s.store.Locked(ctx, func(w *trace.Writer) error {
		if _, _, err := s.store.OpenIntent(cause.Intent); err != nil { // it may have closed since the agent asked
			return err
		}
		return s.editIntent(w, cause, "widened", gate.Payload{"paths": globs},
			func(file string, data []byte) ([]byte, error) { return intent.Widen(file, data, cause.Intent, globs) })
	})
}

// BeginLocked starts an intent: it saves the starting state if none is saved, and
// moves a pending intent to in progress. The caller holds the lock.
func (s *Service) BeginLocked(ctx context.Context, w *trace.Writer, cause gate.Cause, in *intent.Intent) error {
	if err := s.forgetIdleStart(ctx, in); err != nil {
		return err
	}
	if err := s.KeepStart(ctx, in.ID); err != nil || in.Status != intent.Pending {
		return err
	}
	// Another process may have started it, or a person closed it, meanwhile.
	p, err := s.store.Policy()
	if err != nil {
		return err
	}
	in, err = p.Open(in.ID)
	if err != nil || in.Status != intent.Pending {
		return err
	}
	return s.SetStatusLocked(w, cause, intent.InProgress)
}

// editIntent rewrites the file that declares the cause's intent, and records why.
// The caller holds the lock.
func (s *Service) editIntent(w *trace.Writer, cause gate.Cause, action string, payload gate.Payload, edit func(file string, data []byte) ([]byte, error)) error {
	p, err := s.store.ParsedPolicy()
	if err != nil {
		return err
	}
	file := p.Intents.FileOf(cause.Intent)
	data, err := yamlfile.Read(s.store.Path(file), file)
	if err == nil {
		data, err = edit(file, data)
	}
	if err != nil {
		return err
	}
	return s.save(w, file, data, change.Note{Cause: cause, Action: action, Payload: payload})
}

func (s *Service) save(w *trace.Writer, file string, data []byte, note change.Note) error {
	note.Event = trace.Intent
	if err := s.store.WriteOwn(file, data); err != nil {
		return err
	}
	if err := s.store.Append(w, note); err != nil {
		return err
	}
	s.store.TouchMap()
	return w.Sync()
}
