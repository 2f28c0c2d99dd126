package chat

import (
	"strings"

	"remit/internal/fault"
)

// AllowVariable lists the people who are heard.
const AllowVariable = "REMIT_CHAT_ALLOW"

// People maps the id of each person who is heard to their name in the ledger, which may be
// empty.
type People map[string]string

// ParsePeople reads a list such as "Ada=+44 7700 900123, 5550100". It refuses an empty list,
// and any entry that could be read as somebody else's id.
func ParsePeople(list string) (People, error) {
	const next = "Set it to phone numbers with their country codes, or Telegram user ids, with commas. NAME=ID gives one a name."
	people := People{}
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, id, named := strings.Cut(entry, "=")
		if !named {
			name, id = "", entry
		}
		digits, valid := parseID(id)
		if !valid {
			return nil, fault.New(fault.Config, "%s has %.60q, which is neither a phone number nor a user id", AllowVariable, strings.TrimSpace(entry)).Then(next)
		}
		if people[digits] == "" {
			people[digits] = strings.TrimSpace(name)
		}
	}
	if len(people) == 0 {
		return nil, fault.New(fault.Config, "%s lists nobody, so the bridge would hear nobody", AllowVariable).Then(next)
	}
	return people, nil
}

// parseID returns the digits of a user id or an international phone number. Only a number that
// starts with + may have spaces, so that two ids with no comma between them are not read as one.
func parseID(text string) (digits string, valid bool) {
	const longestPhone, longestID = 15, 19
	digits, isPhone := strings.CutPrefix(strings.TrimSpace(text), "+")
	longest := longestID
	if isPhone {
		if strings.Contains(digits, "(0)") { // a national prefix, which is not part of the number
			return "", false
		}
		digits = strings.NewReplacer(" ", "", "\u00a0", "", "-", "", ".", "", "(", "", ")", "").Replace(digits)
		longest = longestPhone
	}
	return digits, digits != "" && digits[0] != '0' && len(digits) <= longest && strings.Trim(digits, "0123456789") == ""
}
