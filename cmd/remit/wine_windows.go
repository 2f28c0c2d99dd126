//go:build wine

package main

import _ "unsafe" // for go:linkname

// Wine 8 lacks the system call with which Go deletes a file, and fails with an error that Go does not expect. This
// makes Go use the older call, as it does on FAT. Link with -checklinkname=0.
//
//go:linkname deleteTheOldWay internal/syscall/windows.TestDeleteatFallback
var deleteTheOldWay bool

func init() { deleteTheOldWay = true }
