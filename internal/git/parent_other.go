//go:build !linux

package git

import "os/exec"

func dieWithParent(*exec.Cmd) {}
