package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// lineHashes returns the primaryLocationLineHash of each line of a file, by which GitHub follows an alert when lines
// move. It must equal what GitHub's own uploader computes: a polynomial hash of the 100 UTF-16 units from the line's
// start on, without spaces and tabs, and a count of the lines so far with that hash.
func lineHashes(file []byte) (hashes []string) {
	const window, base, endOfFile = 100, 37, 0xFFFF
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", " ", "", "\t", "").Replace(string(file))
	units := append(utf16.Encode([]rune(text)), endOfFile)
	padded := slices.Concat(units, make([]uint16, window))
	seen := map[uint64]int{}
	for start := range units {
		if start > 0 && units[start-1] != '\n' {
			continue
		}
		var hash uint64
		for _, unit := range padded[start : start+window] {
			hash = hash*base + uint64(unit)
		}
		seen[hash]++
		hashes = append(hashes, fmt.Sprintf("%x:%d", hash, seen[hash]))
	}
	return hashes
}
