package main

import "golang.org/x/sys/unix"

// hideFromOtherProcesses stops the user's other processes from reading this one's memory, and
// its first environment in /proc, which still has the token.
func hideFromOtherProcesses() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
