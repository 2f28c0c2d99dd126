package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	keptPrefix   = "remit-kept-"
	keptLifetime = 24 * time.Hour
	maxKept      = 4
)

// Keep sets the view aside for [Reopen], in this process or another, and returns its folder. It ends the view as Close
// does. Only the newest few are kept, for a day at most.
func (v *View) Keep() (string, error) {
	// Listing the changes made these readable, and the next listing must find their own modes.
	for _, c := range slices.Backward(v.unreadable) {
		_ = os.Chmod(c.Source, c.New.Mode())
	}
	parent := filepath.Dir(v.scratch)
	dir := filepath.Join(parent, keptPrefix+strings.TrimPrefix(filepath.Base(v.scratch), scratchPrefix))
	if err := errors.Join(os.Chtimes(v.scratch, time.Time{}, time.Now()), os.Rename(v.scratch, dir)); err != nil {
		return "", err
	}
	v.lock.Close()
	v.kept = true

	var others []fs.FileInfo
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), keptPrefix) {
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range others[min(len(others), maxKept):] {
		removeUnused(filepath.Join(parent, info.Name()))
	}
	return dir, nil
}

// Reopen takes up a view that was kept, given when it was first opened. Only one caller gets it.
func Reopen(b Box, dir string, opened time.Time) (*View, error) {
	lowers, err := b.resolveLowers()
	if err != nil {
		return nil, err
	}
	name, ok := strings.CutPrefix(filepath.Base(dir), keptPrefix)
	if !ok {
		return nil, fs.ErrNotExist
	}
	v := &View{box: b, scratch: filepath.Join(filepath.Dir(dir), scratchPrefix+name), opened: opened}
	if v.lock, err = lockDir(dir); err != nil {
		return nil, err
	}
	if err := os.Rename(dir, v.scratch); err != nil {
		return nil, errors.Join(err, v.lock.Close())
	}
	for i, lower := range lowers {
		v.layers = append(v.layers, layer{lower, filepath.Join(v.scratch, "upper"+strconv.Itoa(i))})
	}
	if b.Temp == "" {
		v.box.Temp = filepath.Join(v.scratch, "tmp")
	}
	used, err := os.ReadDir(v.scratch)
	if err != nil {
		return nil, errors.Join(err, v.Close())
	}
	for _, e := range used {
		if n, err := strconv.Atoi(strings.TrimPrefix(e.Name(), "work")); err == nil {
			v.runs = max(v.runs, n)
		}
	}
	return v, nil
}
