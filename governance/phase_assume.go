package governance

// AssumePhase puts an intent in the phase that it has reached in another
// checkout, of whose files this one is a copy.
func (r *Repo) AssumePhase(id, phase string) error {
	_, in, err := r.OpenIntent(id)
	if err != nil {
		return err
	}
	ph, err := r.Phase(in)
	if ph == nil {
		return err
	}
	return r.advance(id, func(pr *progress) { pr.Workflow, pr.Phase = ph.Workflow, phase })
}
