package setup

import (
	"bytes"
	"maps"
	"slices"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/schemas"
)

// SaveSchemas writes the JSON Schemas that editors use to check remit's files, and
// returns the paths that changed.
func (s *Service) SaveSchemas() (written []string, err error) {
	files, err := schemas.Files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err = s.Save(schemas.Dir+"/"+name, files[name], &written); err != nil {
			break
		}
	}
	return written, err
}

// Save writes one of remit's own files unless it already holds the data. If it writes
// the file, it appends the path to written.
func (s *Service) Save(path string, data []byte, written *[]string) error {
	if _, err := s.store.Resolve(path); err != nil {
		return err
	}
	old, err := s.store.Read(path)
	if err != nil || bytes.Equal(bytes.ReplaceAll(old.Bytes(), []byte("\r\n"), []byte("\n")), data) {
		return err
	}
	if err := atomicfile.Write(s.store.Path(path), data, 0o644); err != nil {
		return workspace.Explain(path, err)
	}
	*written = append(*written, path)
	return nil
}
