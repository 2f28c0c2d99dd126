// Package folder lists and reads the files of a folder with as few system calls as the
// platform allows. It is for work that looks at thousands of files while an agent waits.
package folder

import (
	"io/fs"
	"runtime"
	"sync"
	"time"
)

// Entry is what lstat says of one name in a folder.
type Entry struct {
	Name string
	Mode fs.FileMode
	Size int64
	// Changed is when the inode last changed, in Unix nanoseconds. Unless [Exact] is set,
	// it is only the modification time, which a program can set back.
	Changed int64
	Inode   uint64
}

// Settled reports whether the entry last changed so long before a time that any later
// write gives it another Changed. Two writes within one tick of the clock get the same.
func (e Entry) Settled(at time.Time) bool {
	tick := 20 * time.Millisecond
	if e.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or FAT's two
	}
	return at.UnixNano()-e.Changed > int64(tick)
}

// inShares calls do for ranges that together cover 0 to n, on all cores if n is large.
func inShares(n int, do func(from, to int)) {
	const worthAThread = 500
	shares := min(runtime.GOMAXPROCS(0), 1+n/worthAThread)
	var wg sync.WaitGroup
	for i := 1; i < shares; i++ {
		wg.Go(func() { do(i*n/shares, (i+1)*n/shares) })
	}
	do(0, n/shares)
	wg.Wait()
}
