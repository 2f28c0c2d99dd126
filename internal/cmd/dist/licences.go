package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// thirdPartyLicences gathers the licences and notices of the modules that are
// linked into a binary, since most require that copies include them.
func thirdPartyLicences(ctx context.Context, binary string) ([]byte, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	args := []string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}
	for _, module := range info.Deps {
		args = append(args, module.Path)
	}
	modules, err := output(ctx, "go", args...)
	if err != nil {
		return nil, err
	}
	var all []byte
	for line := range strings.Lines(string(modules)) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		text, err := licencesIn(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		all = fmt.Appendf(all, "======== %s\n\n%s", module, text)
	}
	return all, nil
}

func licencesIn(dir string) (all []byte, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		for _, prefix := range []string{"LICENSE", "LICENCE", "COPYING", "NOTICE"} {
			if entry.IsDir() || !strings.HasPrefix(strings.ToUpper(entry.Name()), prefix) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			all = fmt.Appendf(all, "%s\n", text)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there is no licence in %s", dir)
	}
	return all, nil
}
