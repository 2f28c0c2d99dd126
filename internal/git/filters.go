package git

import (
	"bytes"
	"context"
	"strings"
)

// PointsTo returns the hash, as "sha256:" and its digest, of the file for which Git LFS stores this content. It
// returns "" for anything but such a pointer.
func PointsTo(stored []byte) string {
	const maxPointerBytes = 1024
	if len(stored) >= maxPointerBytes || !bytes.HasPrefix(stored, []byte("version https://git-lfs.")) {
		return ""
	}
	_, rest, _ := strings.Cut(string(stored), "\noid ")
	hash, _, _ := strings.Cut(rest, "\n")
	return hash
}

// Conversion is how a file in the working tree differs from what git stores, apart from its line ends.
type Conversion struct {
	Filtered bool // by a filter other than Git LFS, or into another encoding
	Ident    bool // $Id$ is expanded
}

// Conversions returns the conversion of each of some paths that has one.
func (r Runner) Conversions(ctx context.Context, paths []string) (map[string]Conversion, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.Pipe(ctx, []byte(strings.Join(paths, "\x00")), "check-attr", "-z", "--stdin", "filter", "working-tree-encoding", "ident")
	conversions := map[string]Conversion{}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		path, attribute, value := fields[0], fields[1], fields[2]
		if value == "unspecified" || value == "unset" || value == "lfs" {
			continue
		}
		c := conversions[path]
		c.Ident, c.Filtered = c.Ident || attribute == "ident", c.Filtered || attribute != "ident"
		conversions[path] = c
	}
	return conversions, err
}
