package change

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cespare/xxhash/v2"

	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/version"
	"remit/internal/workspace/folder"
	"remit/internal/workspace/state"
)

const (
	// catalogFile holds a line that identifies the files of intents, and then their [intent.Set.Catalog].
	catalogFile = "intents.catalog"
	// fewIntents is how many intents are parsed as quickly as they are looked up.
	fewIntents = 10
)

// intentsDirStamp returns a number that changes whenever a file in [intent.Dir] does. It
// returns 0 if only the files' contents can show that.
func (s *Store) intentsDirStamp() uint64 {
	now := time.Now()
	entries, err := folder.List(s.Path(intent.Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0
	}
	stamps := make([]byte, 0, 64*len(entries))
	for _, e := range entries {
		if !folder.Exact || !e.Mode.IsRegular() || !e.Settled(now) {
			if intent.IsFile(intent.Dir + "/" + e.Name) {
				return 0
			}
			continue
		}
		stamps = append(append(stamps, e.Name...), 0)
		for _, n := range [...]uint64{uint64(e.Size), uint64(e.Changed), e.Inode} {
			stamps = binary.LittleEndian.AppendUint64(stamps, n)
		}
	}
	return xxhash.Sum64(stamps)
}

// catalogHeading names the files that a catalog was made from. Another release may read them otherwise.
func catalogHeading(sources gate.Sources, dirStamp uint64) []byte {
	return fmt.Appendf(nil, "%s %016x %016x", version.String(), xxhash.Sum64(sources.MainIntents()), dirStamp)
}

// cataloguedIntents returns the intents by way of the catalog, or nil if there is none for the files as they are.
func (s *Store) cataloguedIntents(sources gate.Sources, dirStamp uint64) *intent.Set {
	saved, err := os.ReadFile(filepath.Join(s.StateDir, catalogFile))
	if err != nil {
		return nil
	}
	catalog, current := bytes.CutPrefix(saved, catalogHeading(sources, dirStamp))
	if !current {
		return nil
	}
	read := func(file string) ([]byte, error) { return yamlfile.Read(s.Path(file), file) }
	return intent.FromCatalog(catalog, sources.MainIntents(), read, func() (intent.Files, error) { return intent.ReadDir(s.Root) })
}

// saveCatalog spares the next process the parsing of every intent. A catalog that is
// missing or cut short only makes that slower.
func (s *Store) saveCatalog(p *gate.Policy, dirStamp uint64) {
	if len(p.Intents.Intents) > fewIntents {
		catalog := append(catalogHeading(p.Sources(), dirStamp), p.Intents.Catalog(p.Sources().MainIntents())...)
		_ = state.WriteUnsynced(filepath.Join(s.StateDir, catalogFile), catalog)
	}
}
