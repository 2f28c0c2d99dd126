package conversation

import "os"

// Process identifies a client's process.
type Process struct {
	PID int `json:"pid,omitempty"`
	// Place is where the id has a meaning. A container can share the repository with its host.
	Place string `json:"place,omitempty"`
}

// ProcessHere returns the process that has an id where this one runs.
func ProcessHere(pid int) Process {
	if pid <= 0 {
		return Process{}
	}
	return Process{PID: pid, Place: place()}
}

func place() string {
	if namespace, err := os.Readlink("/proc/self/ns/pid"); err == nil {
		return namespace
	}
	host, _ := os.Hostname() // without a name, all hosts are alike
	return host
}

// running reports whether the process exists, and whether that can be known from here.
func (p Process) running() (running, known bool) {
	if p.PID == 0 || p.Place != place() {
		return false, false
	}
	return exists(p.PID), true
}
