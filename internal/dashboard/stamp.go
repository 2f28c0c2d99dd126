package dashboard

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"

	"remit/governance"
)

// treeStamp returns a short text that changes when HEAD does, or any file that git does not
// ignore, or the file that the query names. The page polls it while it shows something that
// depends on files, since no record tells of a person's edit.
func treeStamp(req *http.Request, r *governance.Repo) (string, error) {
	paths, err := r.Files(req.Context())
	if named, unresolved := r.Resolve(req.URL.Query().Get("path")); unresolved == nil && named != "." {
		paths = append(paths, named)
	}
	sum := sha256.New()
	fmt.Fprintln(sum, r.Head().Revision)
	for _, path := range paths {
		fmt.Fprintln(sum, path, fileStamp(r.Path(path)))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), err
}

// fileStamp changes when a file is written. It is zero if there is no file.
func fileStamp(file string) [3]int64 {
	info, err := os.Lstat(file)
	if err != nil {
		return [3]int64{}
	}
	return [3]int64{info.ModTime().UnixNano(), info.Size(), int64(info.Mode())}
}

// digest returns a short name for some values.
func digest(values ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, values...)))
}
