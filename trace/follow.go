package trace

import (
	"context"
	"iter"
	"os"
	"time"
)

// Follow yields the records from an offset on, and then each new one as it is
// written, until the context ends. It polls the ledger's size, which works on
// every file system and keeps working if the file is replaced.
func (l *Ledger) Follow(ctx context.Context, from int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for seen := int64(-1); ; {
			if info, err := os.Stat(l.Path()); err == nil && info.Size() != seen {
				seen = info.Size()
				from = min(from, seen)
				for entry, err := range ScanFile(l.Path(), from) {
					if entry.Unreadable { // perhaps still being written: read it again next time
						continue
					}
					if !yield(entry, err) || err != nil {
						return
					}
					from = entry.End
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
		}
	}
}

// End returns the ledger's size. From that offset, [Ledger.Follow] yields only new records.
func (l *Ledger) End() int64 {
	info, err := os.Stat(l.Path())
	if err != nil {
		return 0
	}
	return info.Size()
}
