package contract

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// legacyDir is where AgentForge keeps contracts.
const legacyDir = "contracts"

// Sources holds the text of contract and exemption files, by their paths from
// the repository's root. Reading them is cheap, so a caller that keeps a Set
// can tell from them whether it is still current.
type Sources map[string][]byte

// Read returns the contract and exemption files of the repository at root.
func Read(root string) (Sources, error) {
	s := Sources{}
	isYAML := func(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }
	isContract := func(name string) bool {
		return strings.HasSuffix(name, Suffix) || strings.HasSuffix(name, ".contract.yml")
	}
	return s, errors.Join(
		s.read(root, Dir, isYAML, -1),
		s.read(root, ExemptionDir, isYAML, 0),
		// Other projects keep a whole tree under this name, so look no deeper
		// than AgentForge's contracts/builtin.
		s.read(root, legacyDir, isContract, 1),
	)
}

// Equal reports whether the same files have the same text.
func (s Sources) Equal(other Sources) bool { return maps.EqualFunc(s, other, bytes.Equal) }

func (s Sources) read(root, dir string, wanted func(name string) bool, depth int) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return unreadable(dir, err)
	}
	for _, e := range entries {
		name := dir + "/" + e.Name()
		switch {
		case strings.HasPrefix(e.Name(), "."): // an editor's lock or swap file
		case e.IsDir() && depth != 0:
			err = s.read(root, name, wanted, depth-1)
		case e.IsDir() || !wanted(name):
		case !e.Type().IsRegular():
			err = fault.InFile(name, 0, "it must be a plain file: what a link points to is not protected from agents")
		default:
			s[name], err = yamlfile.Read(filepath.Join(root, name), name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unreadable(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fault.InFile(name, 0, "it cannot be read: %v", err)
}

func isLocal(dir string) bool { return filepath.IsLocal(filepath.FromSlash(dir)) }
