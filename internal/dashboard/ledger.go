package dashboard

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/trace"
)

const (
	pageRecords = 60
	// pageBytes limits how much of the ledger one request searches, so that a filter with few matches answers as
	// quickly as any other. The page then asks for more.
	pageBytes = 16 << 20
)

// recordPage is the matching records of a part of the ledger, newest first.
type recordPage struct {
	Records []record  `json:"records"`
	From    int64     `json:"from"` // where the part starts, and the next request ends
	To      int64     `json:"to"`
	Reached time.Time `json:"reached,omitzero"` // the time of the record at From; zero at the start of the range
}

type record struct {
	Offset int64        `json:"offset"`
	ID     string       `json:"id"`
	Time   time.Time    `json:"time"`
	Event  trace.Event  `json:"event"`
	Intent string       `json:"intent,omitempty"`
	Lines  []trace.Line `json:"lines"`
	Paths  []string     `json:"paths,omitempty"`
}

// ledgerPage reads backwards from the offset "to" (or the end) to the offset "from".
func ledgerPage(req *http.Request, r *governance.Repo) (recordPage, error) {
	query := req.URL.Query()
	filter := trace.Filter{Intent: query.Get("intent"), Event: trace.Event(query.Get("event")), Path: query.Get("path")}
	bounds := [2]int64{0, r.Ledger.End()}
	for i, name := range []string{"from", "to"} {
		if text := query.Get(name); text != "" {
			offset, err := strconv.ParseInt(text, 10, 64)
			if err != nil || offset < 0 {
				return recordPage{}, fault.New(fault.Validation, "%s must be an offset in the ledger", name).Then("Reload the page.")
			}
			bounds[i] = min(offset, bounds[1])
		}
	}
	return readRecordPage(r.Ledger, filter, bounds[0], bounds[1])
}

func readRecordPage(ledger *trace.Ledger, filter trace.Filter, from, to int64) (recordPage, error) {
	const pathsShown = 20
	floor := max(from, to-pageBytes)
	// Any entry below the floor counts as a match, which ends the search.
	entries, err := ledger.Before(to, pageRecords, func(e trace.Entry) bool { return e.Offset < floor || filter.Match(e) })
	s := recordPage{Records: []record{}, To: to}
	for _, e := range slices.Backward(entries) {
		if e.Offset < from {
			s.From, s.Reached = from, time.Time{}
			return s, err
		}
		r := e.Record()
		s.From, s.Reached = e.Offset, r.Timestamp
		if filter.Match(e) {
			paths := r.Paths()
			s.Records = append(s.Records, record{e.Offset, r.ID, r.Timestamp, r.Event, r.IntentID, r.Summary(), paths[:min(len(paths), pathsShown)]})
		}
		if e.Offset < floor {
			return s, err
		}
	}
	if len(entries) < pageRecords {
		s.From, s.Reached = 0, time.Time{}
	}
	return s, err
}
