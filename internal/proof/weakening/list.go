package weakening

import (
	"context"
	"io/fs"
	"slices"

	"remit/internal/proof/testcode"
)

// TestList is the tests that some source declares, and does not skip.
type TestList struct {
	Names    []string `json:"names,omitempty"`
	Nameless bool     `json:"nameless,omitempty"` // some are in a language that is not parsed
}

// ListTests reads the tests in a tree of files.
func ListTests(ctx context.Context, tree fs.FS) (list TestList, err error) {
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"node_modules", "vendor", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !holdsTests(path) || isFixture(path) || isProse(path):
			return nil
		}
		data, err := fs.ReadFile(tree, path)
		if err != nil {
			return err
		}
		file, err := testcode.Read(ctx, path, data)
		if err != nil {
			return err
		}
		for _, t := range file.Tests {
			switch {
			case !slices.ContainsFunc(t.Claims, unskipped):
			case t.Name == "":
				list.Nameless = true
			default:
				list.Names = append(list.Names, t.Name)
			}
		}
		return nil
	})
	return list, err
}

func unskipped(c testcode.Claim) bool {
	return !slices.ContainsFunc(c.Guards, func(g testcode.Guard) bool { return g.Skip })
}
