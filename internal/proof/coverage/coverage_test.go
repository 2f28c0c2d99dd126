package coverage

import (
	"reflect"
	"testing"
)

func TestEachFormat(t *testing.T) {
	want := Report{"src/a": {1: true, 2: true, 3: false}}
	for format, text := range map[string]string{
		"Go":   "mode: set\nsrc/a:1.10,2.5 1 0\nsrc/a:2.5,3.2 1 0\nsrc/a:1.10,2.5 1 7\n",
		"LCOV": "\ufeffTN:\r\nSF:src/a\r\nFN:1,f\r\nDA:1,1\r\nDA:2,1e+06,checksum\r\nDA:3,0\r\nDA:x\r\nend_of_record\r\n",
		"Istanbul": `{"src/a": {"s": {"0": 1, "1": 2, "2": 0},
			"statementMap": {"0": {"start": {"line": 1}}, "1": {"start": {"line": 2, "column": null}}, "2": {"start": {"line": 3}}}}}`,
		"Cobertura": `<?xml version="1.0"?><coverage><sources><source>src</source></sources><packages><package><classes>
			<class filename="a"><lines><line number="1" hits="1"/><line number="2" hits="3"/><line number="3" hits="0"/></lines></class>
			</classes></package></packages></coverage>`,
	} {
		if got := Read([]byte(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", format, got)
		}
	}
	for _, text := range []string{"", "{", `{"name": "a"}`, "<testsuite/>", "<coverage>", "DA:1,1", "mode: set\nbroken"} {
		if got := Read([]byte(text)); len(got) > 0 {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("mode: set\na:1.10,2.5 1 0\n")
	f.Add("mode: set\na:1.1,9999999.1 1 1\n")
	f.Add("SF:a\nDA:1,1\nend_of_record\n")
	f.Add(`{"a": {"s": {"0": 1}, "statementMap": {"0": {"start": {"line": 1}}}}}`)
	f.Add(`<coverage><sources><source>src</source></sources><class filename="a"><lines><line number="1" hits="1"/></lines></class></coverage>`)
	f.Fuzz(func(t *testing.T, text string) {
		for file, lines := range Read([]byte(text)) {
			if len(lines) > len(text)*maxBlockLines {
				t.Errorf("%q has %d lines", file, len(lines))
			}
		}
	})
}
