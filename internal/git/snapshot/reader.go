package snapshot

import (
	"context"
	"strings"

	"remit/internal/git"
)

// Reader reads the files of one snapshot.
type Reader struct {
	read  func(id string) ([]byte, error)
	blobs map[string]string
	cache map[string][]byte
	err   error
}

// Reader returns a reader, which lives as long as the context.
func (s *Store) Reader(ctx context.Context, tree Tree) (*Reader, error) {
	listing, err := s.List(ctx, tree)
	if err != nil {
		return nil, err
	}
	r := &Reader{blobs: map[string]string{}, cache: map[string][]byte{}}
	r.read = func(id string) ([]byte, error) { return s.run(ctx, "cat-file", "blob", id) }
	for path, e := range entries(listing) {
		if e.mode != submodule {
			r.blobs[path] = e.id
		}
	}
	return r, nil
}

// File returns a file's content, or nil if the snapshot has no such file. After
// reading, check [Reader.Err].
func (r *Reader) File(path string) []byte {
	id, exists := r.blobs[path]
	if _, read := r.cache[id]; exists && !read {
		data, err := r.read(id)
		if err != nil {
			r.err = err
		}
		r.cache[id] = append([]byte{}, data...)
	}
	return r.cache[id]
}

// Has reports whether the snapshot has a file.
func (r *Reader) Has(path string) bool { return r.blobs[path] != "" }

// Err returns an error that kept a file from being read.
func (r *Reader) Err() error { return r.err }

const submodule = "160000"

type entry struct{ mode, id string }

func entries(listing []byte) map[string]entry {
	files := map[string]entry{}
	for _, line := range git.Fields(listing) {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			files[path] = entry{fields[0], fields[2]}
		}
	}
	return files
}
