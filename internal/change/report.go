package change

import (
	"bytes"
	"encoding/json"
)

// ReportVersion is the version of the JSON view. Keys may be added without changing it.
const ReportVersion = 1

// Section is the changes of one task on one host, or of one command.
type Section struct {
	Task    string  `json:"task"`
	Host    string  `json:"host"`
	Check   bool    `json:"check"`  // a preview
	Failed  bool    `json:"failed"` // the changes are those made before the failure
	Hidden  bool    `json:"hidden"` // no_log: it changed something, and that is all that may be said
	Changes []Entry `json:"changes"`
}

func allEntries(sections []Section) []Entry {
	var entries []Entry
	for _, section := range sections {
		entries = append(entries, section.Changes...)
	}
	return entries
}

// JSON returns the view of one command's changes for a program.
func JSON(entries []Entry) string {
	return indented(struct {
		Version int     `json:"version"`
		Summary Summary `json:"summary"`
		Changes []Entry `json:"changes"`
	}{ReportVersion, Summarise(entries), entries})
}

// PlaybookJSON returns the view of a playbook's changes for a program.
func PlaybookJSON(sections []Section) string {
	return indented(struct {
		Version int       `json:"version"`
		Summary Summary   `json:"summary"`
		Tasks   []Section `json:"tasks"`
	}{ReportVersion, Summarise(allEntries(sections)), sections})
}

func indented(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // It holds only strings, numbers and booleans.
	return out.String()
}
