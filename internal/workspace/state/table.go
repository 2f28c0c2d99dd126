// Package state keeps what remit knows locally and cannot rebuild: approvals,
// jobs, phases and the like. Each value is a small JSON file, replaced
// atomically, so a hook reads one with a single system call, and damage to one
// does not affect the others.
package state

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"remit/internal/fault"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/busy"
)

const version = 1

// Table is a set of values by key, which several processes can share.
type Table[T any] struct{ dir string }

type entry[T any] struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Value   T      `json:"value"`
}

// Of returns the named table in a state folder. It touches no file.
func Of[T any](stateDir, name string) Table[T] {
	return Table[T]{filepath.Join(stateDir, name)}
}

// Get returns the value for a key, and whether there is one.
func (t Table[T]) Get(key string) (T, bool, error) { return read[T](t.path(key)) }

// Has reports whether there is a value for a key, without reading it.
func (t Table[T]) Has(key string) bool {
	_, err := os.Stat(t.path(key))
	return err == nil
}

// All returns every value, in no particular order.
func (t Table[T]) All() ([]T, error) {
	files, err := os.ReadDir(t.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var values []T
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		value, found, err := read[T](filepath.Join(t.dir, file.Name()))
		if err != nil {
			return nil, err
		}
		if found {
			values = append(values, value)
		}
	}
	return values, nil
}

// Put stores a value durably.
func (t Table[T]) Put(key string, value T) error {
	return t.locked(func() error { return t.write(key, value) })
}

// Update changes a value, or the zero value if none was found, while no other
// process can. Nothing is stored if change returns an error.
func (t Table[T]) Update(key string, change func(value *T, found bool) error) error {
	return t.locked(func() error {
		value, found, err := t.Get(key)
		if err == nil {
			err = change(&value, found)
		}
		if err != nil {
			return err
		}
		return t.write(key, value)
	})
}

// Delete removes a value, if there is one.
func (t Table[T]) Delete(key string) error {
	if err := busy.Retry(func() error { return os.Remove(t.path(key)) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// path names a value's file by a hash, which is safe on every file system
// whatever the key's length, letter case or characters.
func (t Table[T]) path(key string) string {
	return filepath.Join(t.dir, fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(key))))
}

func (t Table[T]) locked(do func() error) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(t.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

func (t Table[T]) write(key string, value T) error {
	data, err := json.Marshal(entry[T]{version, key, value})
	if err != nil {
		return err
	}
	return atomicfile.WriteVia(filepath.Join(t.dir, "next"), t.path(key), data, 0o600)
}

func read[T any](path string) (value T, found bool, err error) {
	var data []byte
	err = busy.Retry(func() (err error) {
		data, err = os.ReadFile(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return value, false, nil
	} else if err != nil {
		return value, false, err
	}
	var e entry[T]
	err = json.Unmarshal(data, &e)
	if e.Version > version {
		return value, false, Newer(path, e.Version)
	}
	if err != nil {
		return value, false, fault.New(fault.Internal, "the state file %s is damaged: %w", path, err).
			Then("A person can delete that file; the ledger keeps the history.")
	}
	return e.Value, true, nil
}

// Newer returns the refusal for something stored by a later remit.
func Newer(what string, version int) error {
	return fault.New(fault.Config, "%s has format version %d, which is newer than this remit reads", what, version).
		Then("Upgrade remit.")
}
