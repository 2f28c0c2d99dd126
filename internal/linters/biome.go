package linters

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// biome has no ignore file, so it gets an override. That means the same in every version, and leaves the project's own
// list of files alone.
func (p *project) biome() []Fix {
	const tool = "biome"
	found := p.matching("biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc")
	if found == nil && !strings.Contains(p.usage, "@biomejs/biome") {
		return nil
	}
	file := append(found, "biome.json")[0]
	globs := p.unlisted(p.read(file))
	if globs == nil {
		return nil
	}
	key := "includes"
	if regexp.MustCompile(`biomejs\.dev/schemas/1\.|"@biomejs/biome":\s*"[\^~]?1\.`).MatchString(p.usage + p.read(file)) {
		key = "include"
	}
	return p.edit(tool, file, "Have it ignore "+strings.Join(globs, " and ")+".", func(text string) string {
		return addOverride(cmp.Or(text, "{\n\t\"overrides\": []\n}\n"), key, globs)
	})
}

// addOverride returns biome's settings with an override that switches its formatter off for some globs. biome checks
// that file too, so the override is laid out as biome would lay it out. It returns "" if the settings are broken, or
// are written on one line.
func addOverride(text, key string, globs []string) string {
	root, err := hujson.Parse([]byte(text))
	top, isObject := root.Value.(*hujson.Object)
	if err != nil || !isObject || len(top.Members) == 0 {
		return ""
	}
	_, step, onItsOwnLine := cutLast(string(top.Members[0].Name.BeforeExtra), "\n")
	if !onItsOwnLine {
		return ""
	}
	override := renderOverride(key, globs, step, lineWidth(root))
	existing := root.Find("/overrides")
	if existing == nil {
		end := top.Members[len(top.Members)-1].Value.EndOffset
		return text[:end] + ",\n" + step + `"overrides": [` + override + "\n" + step + "]" + text[end:]
	}
	list, isList := existing.Value.(*hujson.Array)
	switch {
	case !isList:
		return ""
	case len(list.Elements) == 0:
		return text[:existing.StartOffset] + "[" + override + "\n" + step + "]" + text[existing.EndOffset:]
	}
	end := list.Elements[len(list.Elements)-1].EndOffset
	if first := list.Elements[0]; !strings.Contains(string(first.BeforeExtra), "\n") {
		// A list on one line has to be spread over several.
		var spread strings.Builder
		for _, element := range list.Elements {
			spread.WriteString("\n" + step + step + text[element.StartOffset:element.EndOffset] + ",")
		}
		return text[:existing.StartOffset] + "[" + spread.String() + override + "\n" + step + "]" + text[existing.EndOffset:]
	}
	return text[:end] + "," + override + text[end:]
}

// renderOverride returns an element of the list of overrides, after the line break that precedes it.
func renderOverride(key string, globs []string, step string, width int) string {
	const tabWidth = 2
	line := func(depth int, text string) string { return "\n" + strings.Repeat(step, depth) + text }
	list := line(3, `"`+key+`": ["`+strings.Join(globs, `", "`)+`"],`)
	if len(strings.ReplaceAll(list[1:], "\t", strings.Repeat(" ", tabWidth))) > width {
		list = line(3, `"`+key+`": [`) + line(4, `"`) + strings.Join(globs, `",`+line(4, `"`)) + `"` + line(3, "],")
	}
	return line(2, "{") + list + line(3, `"formatter": { "enabled": false }`) + line(2, "}")
}

// lineWidth returns the width to which biome's settings fill a line of JSON.
func lineWidth(root hujson.Value) int {
	width := 80
	for _, pointer := range []string{"/formatter/lineWidth", "/json/formatter/lineWidth"} {
		if value := root.Find(pointer); value != nil {
			literal, _ := value.Value.(hujson.Literal)
			_ = json.Unmarshal(literal, &width) // anything but a number leaves the width as it is
		}
	}
	return width
}

func cutLast(text, separator string) (before, after string, found bool) {
	i := strings.LastIndex(text, separator)
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+len(separator):], true
}
