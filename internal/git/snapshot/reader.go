package snapshot

import (
	"context"
	"maps"
	"slices"
)

// Reader reads the files of one snapshot.
type Reader struct {
	read       func(id string) ([]byte, error)
	blobs      map[string]string
	cache      map[string][]byte
	submodules submodules
	err        error
}

// Reader returns a reader of a snapshot, which works until the context ends.
func (s *Store) Reader(ctx context.Context, tree Tree) (*Reader, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	runner := s.runner()
	entries, err := runner.List(ctx, string(tree))
	if err != nil {
		return nil, err
	}
	r := &Reader{blobs: map[string]string{}, cache: map[string][]byte{}, submodules: submodules{}}
	r.read = func(id string) ([]byte, error) { return runner.ReadObject(ctx, id) }
	for _, e := range entries {
		if e.IsBlob() {
			r.blobs[e.Path] = e.ID
		} else {
			r.submodules.add(ctx, s.repo.Root, e)
		}
	}
	return r, nil
}

// File returns a file's content, or nil if the snapshot has no such file. After
// reading, check [Reader.Err].
func (r *Reader) File(path string) []byte {
	id, exists := r.blobs[path]
	if !exists {
		return r.submodules.file(path)
	}
	if _, read := r.cache[id]; !read {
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

// Paths returns the snapshot's files, in no order.
func (r *Reader) Paths() []string { return slices.Collect(maps.Keys(r.blobs)) }

// Err returns an error that kept a file from being read.
func (r *Reader) Err() error { return r.err }
