package blame

import (
	"errors"
	"io"
	"os"
	"strings"

	"remit/internal/workspace"
	"remit/trace"
)

// Tree is one state of a repository: the working tree, the index or a commit.
type Tree interface {
	// Segments returns the names of the files under trace/.
	Segments() ([]string, error)
	// Segment opens one of them, or returns [fs.ErrNotExist]. It is safe for concurrent use.
	Segment(name string) (Segment, error)
	// Text returns a file's content, or nil if there is none to read.
	Text(path string) ([]byte, error)
}

// Segment is an open file of records.
type Segment interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// WorkingTree returns the tree that is on disk.
func WorkingTree(ws *workspace.Workspace) Tree { return workingTree{ws} }

type workingTree struct{ ws *workspace.Workspace }

func (t workingTree) Segments() (names []string, err error) {
	entries, err := os.ReadDir(t.ws.Path(trace.SharedDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), ".jsonl") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (t workingTree) Segment(name string) (Segment, error) {
	file, err := os.Open(t.ws.Path(trace.SharedDir + "/" + name))
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return openFile{file, size}, nil
}

type openFile struct {
	*os.File
	size int64
}

func (f openFile) Size() int64 { return f.size }

func (t workingTree) Text(path string) ([]byte, error) {
	content, _ := t.ws.Read(path) // An old record's path may no longer be a readable file.
	return content.Bytes(), nil
}
