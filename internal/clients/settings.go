package clients

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// setting is a file or folder of a client's, from a project's root.
type setting struct {
	path string
	// preferences lists the members that cannot switch remit off, as dotted paths with spaces between them. In a path,
	// "*" is any name, and "!remit" any but remit's. One that ends in "?" is a list, whose items count if they name remit.
	preferences string
}

// ProjectSettings lists the files and folders, from a project's root, through which remit or its hooks can be
// registered, replaced or switched off.
func ProjectSettings() (paths []string) {
	for i := range all {
		for _, s := range all[i].settings {
			if !slices.Contains(paths, s.path) {
				paths = append(paths, s.path)
			}
		}
	}
	return paths
}

// UserSettings is like ProjectSettings for the user's own files. It returns absolute paths.
func UserSettings() (paths []string) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	for _, c := range all {
		if c.userSettings != nil {
			paths = append(paths, c.userSettings(home)...)
		}
	}
	return paths
}

// folderFrom returns the folder that a variable names, or else fallback.
func folderFrom(variable, fallback string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	return fallback
}

func inFolder(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// OnlyPreferences reports whether a file is a client's settings, and two versions of it differ in nothing that could
// switch remit off. Clients save such changes themselves, as when a person answers "don't ask again". A member that
// remit does not know counts as one that could.
func OnlyPreferences(path string, before, after []byte) bool {
	for _, c := range all {
		for _, s := range c.settings {
			if s.preferences != "" && (path == s.path || strings.HasSuffix(path, "/"+s.path)) {
				was, wasValid := s.essentials(before)
				is, isValid := s.essentials(after)
				return wasValid && isValid && reflect.DeepEqual(was, is)
			}
		}
	}
	return false
}

// essentials returns the file's members without the preferences, and whether it could be read.
func (s setting) essentials(data []byte) (members map[string]any, valid bool) {
	members = map[string]any{}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	var err error
	switch {
	case len(data) == 0:
	case strings.HasSuffix(s.path, ".toml"):
		err = toml.Unmarshal(data, &members)
	case strings.HasSuffix(s.path, ".jsonc"):
		if data, err = hujson.Standardize(append(bytes.Clone(data), '\n')); err == nil {
			err = json.Unmarshal(data, &members)
		}
	default: // a client that wants strict JSON skips the whole file, with remit's hooks, if it gains a comment
		err = json.Unmarshal(data, &members)
	}
	for path := range strings.FieldsSeq(s.preferences) {
		dropMember(members, strings.Split(path, "."))
	}
	return members, err == nil
}

// dropMember removes the members at a path of [setting.preferences], and the objects that are then empty.
func dropMember(members map[string]any, path []string) {
	pattern, isList := strings.CutSuffix(path[0], "?")
	for key, value := range members {
		if key != pattern && pattern != "*" && (pattern != "!"+name || key == name) {
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			if len(path) > 1 {
				dropMember(value, path[1:])
			}
			if len(value) > 0 && (len(path) > 1 || isList) {
				continue
			}
		case []any:
			if len(path) > 1 {
				continue
			}
			if kept := slices.DeleteFunc(value, func(item any) bool { return !isList || !namesRemit(item) }); len(kept) > 0 {
				members[key] = kept
				continue
			}
		default:
			if len(path) > 1 || isList {
				continue
			}
		}
		delete(members, key)
	}
}

func namesRemit(item any) bool {
	text, isText := item.(string)
	return !isText || strings.Contains(text, name) || text == "*" || strings.HasPrefix(text, "mcp__*")
}
