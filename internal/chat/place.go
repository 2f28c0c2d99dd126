package chat

import (
	"fmt"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/text/words"
)

// place is the repository and the intent that a person has chosen. Either may be empty.
type place struct {
	Root   string `json:"root"`
	Intent string `json:"intent,omitempty"`
}

// repo returns the repository that the sender chose, or else the only one.
func (t *turn) repo() (*governance.Repo, error) {
	repos := t.Hub.Repos()
	chosen := t.room.Places[t.Sender].Root
	if i := slices.IndexFunc(repos, func(r *governance.Repo) bool { return r.Root == chosen }); i >= 0 {
		return repos[i], nil
	} else if len(repos) == 1 {
		return repos[0], nil
	}
	return nil, refuse("Choose a repository first, with /use NAME. /repos lists them.")
}

// intent returns the intent that the sender's new tasks in a repository go under: the one that
// they chose, or else the default, or else the only one that is open.
func (t *turn) intent(r *governance.Repo) (governance.Listed, error) {
	listing, err := r.ListIntents()
	if err != nil {
		return governance.Listed{}, err
	}
	id := listing.Default
	if chosen := t.room.Places[t.Sender]; chosen.Root == r.Root && chosen.Intent != "" {
		id = chosen.Intent
	}
	open := openIntents(listing)
	switch i := slices.IndexFunc(open, func(in governance.Listed) bool { return in.ID == id || id == "" && len(open) == 1 }); {
	case i >= 0:
		return open[i], nil
	case len(open) == 0:
		return governance.Listed{}, refuse("%s has no open intent. Open one at its machine, with `remit intent add`.", r.Name)
	case id != "":
		return governance.Listed{}, refuse("%s is not open. Choose another with /use ID; /intents lists them.", id)
	}
	return governance.Listed{}, refuse("Choose an intent first, with /use ID. /intents lists them.")
}

func openIntents(listing governance.Listing) []governance.Listed {
	return slices.DeleteFunc(slices.Clone(listing.Intents), func(in governance.Listed) bool { return !in.Open })
}

func (t *turn) listRepos() (*post, error) {
	repos, err := t.Hub.Rescan()
	if err != nil {
		return nil, err
	}
	present, _ := t.repo() // there may be none
	var lines []string
	for _, r := range repos {
		lines = append(lines, r.Name+inUse(r == present))
	}
	return say("Repositories:").all(lines).say("Choose one with /use NAME."), nil
}

func (t *turn) listIntents() (*post, error) {
	r, err := t.repo()
	if err != nil {
		return nil, err
	}
	listing, err := r.ListIntents()
	if err != nil {
		return nil, err
	}
	present, err := t.intent(r)
	var lines []string
	for _, in := range openIntents(listing) {
		lines = append(lines, fmt.Sprintf("%s%s: %s (%s)", in.ID, inUse(in.ID == present.ID), brief(in.Name, 60), brief(words.List(in.OwnedScope), 80)))
	}
	if len(lines) == 0 {
		return nil, err
	}
	return say("Open intents in %s:", r.Name).all(lines).say("Choose one with /use ID."), nil
}

func inUse(is bool) string {
	if is {
		return " (in use)"
	}
	return ""
}

// use chooses a repository, an intent, or both. With no arguments it says what is chosen.
func (t *turn) use(args string) (*post, error) {
	r, id := t.cutRepo(args)
	var err error
	if r == nil {
		if r, err = t.repo(); err != nil && args != "" {
			return nil, refuse("There is no repository %q. /repos lists them.", words.Line(args, 60))
		} else if err != nil {
			return nil, err
		}
	}
	if id != "" {
		if id, err = findIntent(r, id); err != nil {
			return nil, err
		}
	}
	if args != "" {
		t.room.Places[t.Sender] = place{r.Root, id}
		delete(t.room.drafts, t.Sender) // it was for the place before
		if err := t.room.save(); err != nil {
			return nil, err
		}
	}
	in, err := t.intent(r)
	if err != nil {
		p := say("You are in %s.", r.Name)
		p.parts = append(p.parts, failure(err).parts...)
		return p, nil
	}
	return say("You are in %s. New tasks go under %s:", r.Name, in.ID).quote(in.Name), nil
}

// cutRepo splits a repository's name, which may have spaces, from the intent that may follow it.
func (t *turn) cutRepo(args string) (r *governance.Repo, rest string) {
	repos, _ := t.Hub.Rescan() // if that fails, no name matches
	name := func(r *governance.Repo) string { return r.Name }
	if r, found := pick(repos, name, args); found {
		return r, ""
	}
	if space := strings.LastIndex(args, " "); space > 0 {
		if r, found := pick(repos, name, strings.TrimSpace(args[:space])); found {
			return r, args[space+1:]
		}
	}
	return nil, args
}

// findIntent returns the id of the open intent that a person typed.
func findIntent(r *governance.Repo, typed string) (string, error) {
	listing, err := r.ListIntents()
	if err != nil {
		return "", err
	}
	in, found := pick(openIntents(listing), func(in governance.Listed) string { return in.ID }, typed)
	if !found {
		return "", refuse("%s has no open intent %q. /intents and /repos list what there is.", r.Name, words.Line(typed, 60))
	}
	return in.ID, nil
}

// pick finds the item with a name. Letter case counts only where it tells two apart.
func pick[T any](items []T, name func(T) string, typed string) (item T, found bool) {
	alike := 0
	for _, candidate := range items {
		if name(candidate) == typed {
			return candidate, true
		} else if strings.EqualFold(name(candidate), typed) {
			item = candidate
			alike++
		}
	}
	return item, alike == 1
}
