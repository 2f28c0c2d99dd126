package dashboard

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/words"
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
	// Also has other names of the files in the filter. The page then reads again from the end, with those too.
	Also []string `json:"also,omitempty"`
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
	filter := trace.Filter{Intent: query.Get("intent"), Event: trace.Event(query.Get("event"))}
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
	return readRecordPage(r.Ledger, filter, pathFilter{query.Get("path"), query["also"]}, bounds[0], bounds[1])
}

func readRecordPage(ledger *trace.Ledger, filter trace.Filter, paths pathFilter, from, to int64) (recordPage, error) {
	match := func(e trace.Entry) bool { return filter.Match(e) && (paths.typed == "" || paths.match(e)) }
	floor := max(from, to-pageBytes)
	// Any entry below the floor counts as a match, which ends the search.
	entries, err := ledger.Before(to, pageRecords, func(e trace.Entry) bool { return e.Offset < floor || match(e) })
	s := recordPage{Records: []record{}, To: to}
	for _, e := range slices.Backward(entries) {
		if e.Offset < from {
			s.From, s.Reached = from, time.Time{}
			return s, err
		}
		r := e.Record()
		s.From, s.Reached = e.Offset, r.Timestamp
		if match(e) {
			s.add(e, paths)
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

func (s *recordPage) add(e trace.Entry, paths pathFilter) {
	const mostNames = 200 // they travel in an address
	r := e.Record()
	row := describe(r, nil)
	if paths.typed != "" {
		row = describe(r, &paths)
		for _, name := range paths.otherNames(r) {
			if !slices.Contains(s.Also, name) && len(paths.also)+len(s.Also) < mostNames {
				s.Also = append(s.Also, name)
			}
		}
	}
	row.Offset = e.Offset
	s.Records = append(s.Records, row)
}

// describe sums a record up. Given a filter, it names the files that match, however many others there are.
func describe(r *trace.Record, filter *pathFilter) record {
	const pathsShown = 40
	lines, paths := r.Summary(), r.Paths()
	if filter != nil {
		paths = slices.DeleteFunc(paths, func(path string) bool { return !filter.owns(path) })
		if narrowed, others := filter.narrow(r); r.Event == trace.WriteEnd && others > 0 {
			lines = append(narrowed.Summary(), trace.Line{Subject: "and " + words.Count(others, "other file"), Tone: trace.Plain})
		} else if r.Event != trace.WriteEnd && len(paths) > 0 && !strings.Contains(lines[0].Subject, paths[0]) {
			lines = append(lines, trace.Line{Subject: "including " + words.List(paths), Tone: trace.Plain})
		}
	}
	return record{ID: r.ID, Time: r.Timestamp, Event: r.Event, Intent: r.IntentID, Lines: lines, Paths: paths[:min(len(paths), pathsShown)]}
}
