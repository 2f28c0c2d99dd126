package clients

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/fault"
	"remit/internal/workspace/atomicfile"
)

// Edit is what an installation or a removal does to one file.
type Edit struct {
	Name          string // from the project's root, or absolute
	Before, After []byte // empty when there is no file
	path          string
}

// Changed reports whether the file would differ.
func (e Edit) Changed() bool { return !bytes.Equal(e.Before, e.After) }

// Install plans the edits that register remit. It fails if any file cannot be read, so a broken file never leaves a
// partial installation.
func (c Client) Install(o Options) ([]Edit, error) { return c.install(o, read) }

// Preview returns only remit's section of each file, ignoring what the files hold now.
func (c Client) Preview(o Options) ([]Edit, error) {
	return c.install(o, func(string) ([]byte, error) { return nil, nil })
}

func (c Client) install(o Options, read func(string) ([]byte, error)) ([]Edit, error) {
	parts := slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return o.NoHooks && isHooks(p) })
	return plan(o.Root, parts, read, func(p part, data []byte) ([]byte, error) { return p.add(data, o) })
}

// Uninstall plans the edits that take remit out. A server entry stays while
// another client that reads the same file still has remit's hooks.
func (c Client) Uninstall(root string) ([]Edit, error) {
	parts := slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return c.sharedWithHooked(root, p) })
	return plan(root, parts, read, part.remove)
}

func (c Client) sharedWithHooked(root string, p part) bool {
	return slices.ContainsFunc(All(), func(other Client) bool {
		return other.Name != c.Name && slices.Contains(other.parts, p) && other.Agent != nil && other.Agent.Installed(root)
	})
}

func isHooks(p part) bool {
	switch p.(type) {
	case hookSettings, plugin:
		return true
	}
	return false
}

func plan(root string, parts []part, read func(string) ([]byte, error), change func(part, []byte) ([]byte, error)) ([]Edit, error) {
	var edits []Edit
	for _, p := range parts {
		if len(edits) == 0 || edits[len(edits)-1].Name != p.file() {
			path := locate(root, p.file())
			data, err := read(path)
			if err != nil {
				return nil, err
			}
			edits = append(edits, Edit{Name: p.file(), Before: data, After: data, path: path})
		}
		e := &edits[len(edits)-1]
		after, err := asPlainText(e.After, func(data []byte) ([]byte, error) { return change(p, data) })
		if err != nil {
			return nil, fault.New(fault.Config, "%s: %w", e.Name, err).
				Then("Fix the file and try again, or add by hand what `remit install --print` shows. Nothing was changed.")
		}
		e.After = after
	}
	return edits, nil
}

func locate(root, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(root, filepath.FromSlash(file))
}

func read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Config, "%w", err).Then("Make the file readable and try again.")
	}
	return data, nil
}

// asPlainText hides a byte order mark and CRLF line ends from an edit, and
// puts them back afterwards.
func asPlainText(data []byte, edit func([]byte) ([]byte, error)) ([]byte, error) {
	const mark = "\ufeff"
	lf, crlf := []byte("\n"), []byte("\r\n")
	text, marked := bytes.CutPrefix(data, []byte(mark))
	windows := bytes.Contains(text, crlf) && bytes.Count(text, crlf) == bytes.Count(text, lf)
	if windows {
		text = bytes.ReplaceAll(text, crlf, lf)
	}
	edited, err := edit(text)
	switch {
	case err != nil:
		return nil, err
	case bytes.Equal(edited, text):
		return data, nil
	case len(edited) == 0:
		return nil, nil
	case windows:
		edited = bytes.ReplaceAll(edited, lf, crlf)
	}
	if marked {
		edited = append([]byte(mark), edited...)
	}
	return edited, nil
}

// Apply writes the edits. It deletes a file that is left empty, and any folders inside the project that this empties.
func Apply(edits []Edit) error {
	for _, e := range edits {
		var err error
		switch {
		case !e.Changed():
		case len(e.After) > 0:
			err = atomicfile.Write(e.path, e.After, 0o644)
		default:
			err = e.delete()
		}
		if err != nil {
			return fault.New(fault.Config, "Cannot write %s: %w", e.Name, err).Then("Make the file writable and run the command again.")
		}
	}
	return nil
}

func (e Edit) delete() error {
	// Removing a link would leave remit in the file that it points to.
	if info, err := os.Lstat(e.path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		empty := []byte(nil)
		if filepath.Ext(e.Name) == ".json" {
			empty = []byte("{}\n")
		}
		return atomicfile.Write(e.path, empty, 0o644)
	}
	if err := os.Remove(e.path); err != nil || filepath.IsAbs(e.Name) {
		return err
	}
	for name, dir := filepath.Dir(e.Name), filepath.Dir(e.path); name != "."; name, dir = filepath.Dir(name), filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// Status is how far remit is installed in a client.
type Status struct {
	Installed bool
	Hooks     bool
	Problem   string // what is wrong, if anything
}

// Inspect reads a client's settings.
func (c Client) Inspect(root string) Status {
	var s Status
	var missing []string
	for _, p := range c.parts {
		edits, err := plan(root, []part{p}, read, part.remove)
		switch {
		case err != nil:
			// A broken file is reported only if it mentions remit.
			if data, _ := read(locate(root, p.file())); bytes.Contains(data, []byte(name)) {
				return Status{Installed: true, Problem: err.Error()}
			}
		case edits[0].Changed():
			s.Hooks = s.Hooks || isHooks(p)
			// A shared entry counts for the client with hooks, or else for the first.
			shared := c.sharedWithHooked(root, p) || c.Name == "copilot" && !isHooks(p)
			s.Installed = s.Installed || !shared
			if checked, ok := p.(interface{ problem(data []byte) string }); ok && s.Problem == "" {
				s.Problem = checked.problem(bytes.TrimPrefix(edits[0].Before, []byte("\ufeff")))
			}
		case !isHooks(p):
			missing = append(missing, p.file())
		}
	}
	if s.Installed && len(missing) > 0 {
		s.Problem = "remit is missing from " + missing[0]
	}
	return s
}
