package sandbox

// Write is one change that a program in a live view is about to make.
type Write struct {
	Path string // from the workspace's root, with no link in it
	Kind WriteKind
}

// WriteKind says what a [Write] does to its path.
type WriteKind int

// The kinds of write.
const (
	Update  WriteKind = iota // writes to an existing file in place, or changes its mode or times
	Replace                  // creates a file, empties it, or moves another over it
	Remove                   // deletes a file, or moves it away
	Link                     // is one of the two names of a new hard link
	Folder                   // creates a folder, or removes an empty one
	Modes                    // changes a folder's mode or owner
)
