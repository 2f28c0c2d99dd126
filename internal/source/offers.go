package source

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"remit/internal/source/lang"
)

// offersAmong looks a file's offers up in a sorted list of scanned files.
func offersAmong(files []*File) offersOf {
	return func(path string, _ func([]byte) bool) []lang.Ref {
		i, found := slices.BinarySearchFunc(files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
		if !found {
			return nil
		}
		return files[i].scan.Offers
	}
}

// offersAround scans only the files that resolving one file asks about, so its cost does not grow with the workspace.
func (x *Index) offersAround(file *File, files *manifests) offersOf {
	return func(path string, worth func([]byte) bool) []lang.Ref {
		if path == file.Path {
			return file.scan.Offers
		}
		content := files.Read(path)
		if content == nil || worth != nil && !worth(content) {
			return nil
		}
		if known, ok := x.neighbours.Load(path); ok && known.(*File).Version == xxhash.Sum64(content) {
			return known.(*File).scan.Offers
		}
		scanned := scanFile(path, content)
		x.neighbours.Store(path, scanned)
		return scanned.scan.Offers
	}
}
