package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
)

// Sandbox holds the settings for confining commands.
type Sandbox struct {
	Mode     string        `yaml:"mode" enum:"auto,required,off" doc:"auto uses the sandbox where there is one; required runs nothing without it."`
	Network  *bool         `yaml:"network" doc:"false leaves commands only a loopback of their own. It needs the sandbox."`
	Writable []MachinePath `yaml:"writable" doc:"Folders, files and sockets outside the workspace that commands may write."`
	Hidden   []MachinePath `yaml:"hidden" doc:"Folders and files that look empty to commands, such as ~/.aws."`
}

// MachinePath is an absolute path or, with "~/", a path from the home folder.
type MachinePath string

// UnmarshalYAML refuses a relative path.
func (p *MachinePath) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*string)(p)); err != nil {
		return err
	}
	if text := string(*p); !strings.HasPrefix(text, "~/") && !strings.HasPrefix(text, "/") && !filepath.IsAbs(text) {
		return fmt.Errorf("%q must start with / or ~/", text)
	}
	return nil
}

// Absolute returns the paths with "~/" expanded. Without a home folder, it leaves those out.
func Absolute(paths []MachinePath) []string {
	var all []string
	home, homeErr := os.UserHomeDir()
	for _, p := range paths {
		if rest, inHome := strings.CutPrefix(string(p), "~/"); !inHome {
			all = append(all, filepath.Clean(rest))
		} else if homeErr == nil {
			all = append(all, filepath.Join(home, rest))
		}
	}
	return all
}
