//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"time"
)

type jail struct{}

func unsupported() error {
	return fmt.Errorf("%w: it needs Linux namespaces, and this is %s", ErrUnavailable, runtime.GOOS)
}

// Open fails with ErrUnavailable on this platform.
func Open(Box) (*View, error) { return nil, unsupported() }

// StartLive fails with ErrUnavailable on this platform.
func StartLive(context.Context, Box, Command, func([]Write) bool) (*Process, error) {
	return nil, unsupported()
}

// Reopen fails with ErrUnavailable on this platform.
func Reopen(Box, string, time.Time) (*View, error) { return nil, unsupported() }

// Keep fails with ErrUnavailable on this platform.
func (*View) Keep() (string, error) { return "", unsupported() }

// Run fails with ErrUnavailable on this platform.
func (*View) Run(context.Context, Command) (Result, error) { return Result{}, unsupported() }

// Start fails with ErrUnavailable on this platform.
func (Guard) Start(context.Context, Command) (*Process, error) { return nil, unsupported() }

func (*View) try(context.Context) error { return unsupported() }

func isWhiteout(fs.FileInfo) bool          { return false }
func isOpaque(string) bool                 { return false }
func dropOverlayMarks(string)              {}
func changedAt(info fs.FileInfo) time.Time { return info.ModTime() }
