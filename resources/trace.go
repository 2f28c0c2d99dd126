package resources

import (
	"context"
	"slices"

	"remit/governance"
)

func init() {
	register(resource{
		URI: "remit://trace", Name: "trace", Title: "Ledger", MIME: "application/x-ndjson",
		Description: "The newest records of the ledger, oldest first, a record a line.",
		Read:        readTrace,
	})
}

func readTrace(_ context.Context, r *governance.Repo, _ string) ([]byte, error) {
	const records, size = 50, 36 << 10
	entries, err := r.Ledger.Newest(records, nil)
	var lines []byte
	for _, entry := range slices.Backward(entries) {
		if len(lines) > 0 && len(lines)+len(entry.Raw) > size {
			break
		}
		lines = slices.Concat(entry.Raw, []byte("\n"), lines)
	}
	if lines == nil {
		lines = []byte("\n") // the protocol requires text that is not empty
	}
	return lines, err
}
