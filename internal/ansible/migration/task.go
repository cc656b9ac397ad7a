package migration

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type file struct{ path, text string }

// task is a task that uses a module of kubernetes.core. Rules inspect it through its methods.
type task struct {
	file      *file
	line      int
	module    string
	keywords  map[string]*yaml.Node
	args      map[string]*yaml.Node // includes module_defaults from the same file
	checkMode *yaml.Node
}

// arg returns the value of the first of these option names that is set, or nil. The names are an option and its
// aliases.
func (t task) arg(names ...string) *yaml.Node {
	for _, name := range names {
		if value := t.args[name]; value != nil && !isNull(value) {
			return value
		}
	}
	return nil
}

func (t task) has(names ...string) bool { return t.arg(names...) != nil }

func (t task) isEmpty(names ...string) bool {
	value := t.arg(names...)
	return value != nil && value.Value == "" && len(value.Content) == 0
}

// matches reports whether any string in an option's value, at any depth, matches a regular expression.
func (t task) matches(option, pattern string) bool {
	expression := regexp.MustCompile(pattern)
	return anyNode(t.arg(option), func(node *yaml.Node) bool { return expression.MatchString(text(node)) })
}

func (t task) deletes() bool { return text(t.arg("state")) == "absent" }

func (t task) waitsUntilReady() bool {
	return mayBeTrue(t.arg("wait")) && !t.has("wait_condition") && !t.deletes()
}

func (t task) hasObject(test func(definition) bool) bool {
	return slices.ContainsFunc(t.definitions(), test)
}

func (t task) hasValuesInALaterDocument() bool {
	return slices.ContainsFunc(append(items(t.arg("values_files")), t.arg("values_files")), func(name *yaml.Node) bool {
		decoder := yaml.NewDecoder(strings.NewReader(t.file.readReferencedFile(text(name))))
		for n := 0; ; n++ {
			var document yaml.Node
			if decoder.Decode(&document) != nil {
				return false
			} else if n > 0 && len(fields(document.Content[0])) > 0 {
				return true
			}
		}
	})
}

// usesResultKey reports whether the task's file uses a key of the task's registered result, as in result.diff.
func (t task) usesResultKey(key string) bool {
	name := text(t.keywords["register"])
	pattern := `\b` + regexp.QuoteMeta(name) + `(\.` + key + `\b|\[['"]` + key + `['"]\])`
	return name != "" && regexp.MustCompile(pattern).MatchString(t.file.text)
}

// hasConditionMatching reports whether the task's until or failed_when condition matches a regular expression.
func (t task) hasConditionMatching(pattern string) bool {
	expression := regexp.MustCompile(pattern)
	test := func(node *yaml.Node) bool { return expression.MatchString(text(node)) }
	return anyNode(t.keywords["until"], test) || anyNode(t.keywords["failed_when"], test)
}
