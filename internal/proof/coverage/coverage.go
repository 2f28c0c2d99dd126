// Package coverage reads which lines ran from a coverage report: Go's profile, Istanbul's JSON, LCOV or Cobertura.
package coverage

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/text/lazy"
)

// Lines says of each line that a report lists whether it ran.
type Lines map[int]bool

// AnyRan reports whether any line ran.
func (lines Lines) AnyRan() bool { return slices.Contains(slices.Collect(maps.Values(lines)), true) }

// Report holds the lines of each file, under the name that the report gives it.
type Report map[string]Lines

// Add records a line. A line that is recorded several times ran if any record says so.
func (r Report) Add(file string, line int, ran bool) {
	if r[file] == nil {
		r[file] = Lines{}
	}
	r[file][line] = r[file][line] || ran
}

// Read recognises a report by its content. It returns an empty one for anything else.
func Read(data []byte) Report {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")))
	switch {
	case bytes.HasPrefix(data, []byte("mode: ")):
		return readGo(string(data))
	case bytes.HasPrefix(data, []byte("{")):
		return readIstanbul(data)
	case bytes.HasPrefix(data, []byte("<")):
		return readCobertura(data)
	}
	return readLCOV(string(data))
}

var goBlock = lazy.Regexp(`(?m)^(.+):(\d{1,7})\.\d+,(\d{1,7})\.\d+ \d+ (\d+)\r?$`)

// maxBlockLines bounds the memory that one line of a damaged profile can take.
const maxBlockLines = 10_000

func readGo(text string) Report {
	r := Report{}
	for _, m := range goBlock().FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(m[2]) // the pattern admits only numbers
		last, _ := strconv.Atoi(m[3])
		for line := first; line <= min(last, first+maxBlockLines); line++ {
			r.Add(m[1], line, m[4] != "0")
		}
	}
	return r
}

func readIstanbul(data []byte) Report {
	var files map[string]struct {
		StatementMap map[string]struct{ Start struct{ Line int } }
		S            map[string]float64
	}
	r := Report{}
	if json.Unmarshal(data, &files) != nil {
		return r
	}
	for name, f := range files {
		for id, statement := range f.StatementMap {
			r.Add(name, statement.Start.Line, f.S[id] > 0)
		}
	}
	return r
}

func readLCOV(text string) Report {
	r := Report{}
	file := ""
	for line := range strings.Lines(text) {
		kind, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch fields := strings.Split(value, ","); {
		case kind == "SF":
			file = value
		case kind == "DA" && file != "" && len(fields) > 1:
			number, err := strconv.Atoi(fields[0])
			count, _ := strconv.ParseFloat(fields[1], 64)
			if err == nil {
				r.Add(file, number, count > 0)
			}
		}
	}
	return r
}

func readCobertura(data []byte) Report {
	var report struct {
		Sources []string `xml:"sources>source"`
		Classes []struct {
			File  string `xml:"filename,attr"`
			Lines []struct {
				Number int     `xml:"number,attr"`
				Hits   float64 `xml:"hits,attr"`
			} `xml:"lines>line"`
		} `xml:"packages>package>classes>class"`
	}
	r := Report{}
	if xml.Unmarshal(data, &report) != nil {
		return r
	}
	for _, class := range report.Classes {
		name := class.File
		// With several sources, the report does not say which one holds the file.
		if len(report.Sources) == 1 && !path.IsAbs(name) && !strings.Contains(name, ":") {
			name = path.Join(strings.TrimSpace(report.Sources[0]), name)
		}
		for _, line := range class.Lines {
			r.Add(name, line.Number, line.Hits > 0)
		}
	}
	return r
}
