//go:build !linux

package worktree

import "os/exec"

func dieWithParent(*exec.Cmd) {}
