package bought

import (
	"context"
	"io/fs"
	"slices"

	"remit/internal/proof/testcode"
)

// Roll is the tests that some source declares, and does not skip.
type Roll struct {
	Names    []string `json:"names,omitempty"`
	Nameless bool     `json:"nameless,omitempty"` // some are in a language that is not parsed
}

// CallRoll reads the tests in a tree of files.
func CallRoll(ctx context.Context, tree fs.FS) (roll Roll, err error) {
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
				roll.Nameless = true
			default:
				roll.Names = append(roll.Names, t.Name)
			}
		}
		return nil
	})
	return roll, err
}

func unskipped(c testcode.Claim) bool {
	return !slices.ContainsFunc(c.Guards, func(g testcode.Guard) bool { return g.Skip })
}
