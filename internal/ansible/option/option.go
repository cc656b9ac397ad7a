// Package option lets a plugin declare its options once. Type conversion, validation, aliases, environment variables,
// ansible-doc and the reference pages are all derived from that declaration.
package option

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Option is one declared option of a plugin. Its chainable methods, such as Default, add to the declaration.
type Option struct {
	Name          string
	Type          string // Ansible's name for the type, such as "str"
	Elements      string // the type of a list's items
	Description   string // Markdown: `code` is allowed, and a blank line starts a paragraph
	DefaultTo     any
	AliasNames    []string
	ChoiceNames   []string
	Variables     []string
	HostVariables []string // the Ansible variables that set a connection plugin's option
	IsRequired    bool
	IsSecret      bool
	Suboptions    *Set

	store func(value any, p *parser) error
}

// Default sets the value that is used when the task does not set the option.
func (o *Option) Default(value any) *Option {
	if n, ok := value.(int); ok {
		value = int64(n)
	}
	o.DefaultTo = value
	return o
}

// Aliases sets alternative names for the option.
func (o *Option) Aliases(names ...string) *Option { o.AliasNames = names; return o }

// Choices restricts the option's value, or each item of a list, to the given values.
func (o *Option) Choices(names ...string) *Option { o.ChoiceNames = names; return o }

// EnvFallback sets the environment variables that supply the value if the task does not. The first that is set wins.
func (o *Option) EnvFallback(names ...string) *Option { o.Variables = names; return o }

// AnsibleVars sets the Ansible variables that supply the value of a connection plugin's option.
func (o *Option) AnsibleVars(names ...string) *Option { o.HostVariables = names; return o }

// Required makes it an error to leave the option out.
func (o *Option) Required() *Option { o.IsRequired = true; return o }

// NoLog masks the option's value in results and messages, like no_log in an argument spec.
func (o *Option) NoLog() *Option { o.IsSecret = true; return o }

// Set holds the options of one plugin, or the suboptions of one option. Like package flag, it binds each option to a
// variable.
type Set struct {
	Options []*Option
	// Locate, if set, maps the path in an InputPathVar option to the path to read, which in a preview may be in the
	// shadow.
	Locate func(string) (string, error)

	rules []func() error
	given map[string]any
}

func declare[T any](s *Set, into *T, name, kind, description string, convert func(any) (T, error)) *Option {
	o := &Option{Name: name, Type: kind, Description: description}
	o.store = func(value any, _ *parser) (err error) {
		if *into, err = convert(value); err != nil {
			return conversionError(name, value, kind, err)
		}
		return o.checkChoices(into)
	}
	s.Options = append(s.Options, o)
	return o
}

func pointerTo[T any](convert func(any) (T, error)) func(any) (*T, error) {
	return func(value any) (*T, error) {
		converted, err := convert(value)
		return &converted, err
	}
}

// StringVar declares an option of type str.
func (s *Set) StringVar(into *string, name, description string) *Option {
	return declare(s, into, name, "str", description, toString)
}

// InputPathVar declares a path option for a file or folder that the plugin reads. In a preview, the path leads to what
// earlier tasks would have written there.
func (s *Set) InputPathVar(into *string, name, description string) *Option {
	return declare(s, into, name, "path", description, func(value any) (string, error) {
		path, err := toPath(value)
		if err != nil || s.Locate == nil {
			return path, err
		}
		return s.Locate(path)
	})
}

// PathVar declares an option of type path, in which ~ and $VARIABLES are expanded. Use InputPathVar if the plugin reads the
// file.
func (s *Set) PathVar(into *string, name, description string) *Option {
	return declare(s, into, name, "path", description, toPath)
}

// BoolVar declares an option of type bool.
func (s *Set) BoolVar(into *bool, name, description string) *Option {
	return declare(s, into, name, "bool", description, toBool)
}

// OptionalBoolVar declares a bool option whose variable stays nil if it is not set.
func (s *Set) OptionalBoolVar(into **bool, name, description string) *Option {
	return declare(s, into, name, "bool", description, pointerTo(toBool))
}

// IntVar declares an option of type int.
func (s *Set) IntVar(into *int64, name, description string) *Option {
	return declare(s, into, name, "int", description, toInt)
}

// OptionalIntVar declares an int option whose variable stays nil if it is not set.
func (s *Set) OptionalIntVar(into **int64, name, description string) *Option {
	return declare(s, into, name, "int", description, pointerTo(toInt))
}

// RawVar declares an option of type raw, which accepts any value unchanged.
func (s *Set) RawVar(into *any, name, description string) *Option {
	return declare(s, into, name, "raw", description, func(value any) (any, error) { return value, nil })
}

// MapVar declares a dict option that accepts any keys.
func (s *Set) MapVar(into *map[string]any, name, description string) *Option {
	return declare(s, into, name, "dict", description, toMap)
}

// StringsVar declares an option that is a list of str.
func (s *Set) StringsVar(into *[]string, name, description string) *Option {
	o := declare(s, into, name, "list", description, listOf(toString))
	o.Elements = "str"
	return o
}

// ListOfMapsVar declares an option that is a list of dicts with any keys.
func (s *Set) ListOfMapsVar(into *[]map[string]any, name, description string) *Option {
	o := declare(s, into, name, "list", description, listOf(toMap))
	o.Elements = "dict"
	return o
}

// DictVar declares a dict option with suboptions. *into stays nil if the option is not set.
func DictVar[T any](s *Set, into **T, name, description string, suboptions func(*Set, *T)) *Option {
	o := nested(s, name, "dict", description, suboptions)
	o.store = func(value any, p *parser) error {
		fields, err := toMap(value)
		if err != nil {
			return conversionError(name, value, "dict", err)
		}
		*into = new(T)
		return parseNested(p, name, fields, *into, suboptions)
	}
	return o
}

// ListVar declares an option that is a list of dicts with suboptions.
func ListVar[T any](s *Set, into *[]T, name, description string, suboptions func(*Set, *T)) *Option {
	o := nested(s, name, "list", description, suboptions)
	o.Elements = "dict"
	o.store = func(value any, p *parser) error {
		items, err := listOf(toMap)(value)
		if err != nil {
			return conversionError(name, value, "list", err)
		}
		*into = make([]T, len(items))
		for i, fields := range items {
			if err := parseNested(p, name, fields, &(*into)[i], suboptions); err != nil {
				return err
			}
		}
		return nil
	}
	return o
}

func nested[T any](s *Set, name, kind, description string, suboptions func(*Set, *T)) *Option {
	o := &Option{Name: name, Type: kind, Description: description, Suboptions: &Set{}}
	suboptions(o.Suboptions, new(T))
	s.Options = append(s.Options, o)
	return o
}

// WasGiven reports whether the task or the environment set an option to something other than null. Call it after parsing.
func (s *Set) WasGiven(name string) bool { return s.given[name] != nil }

// MutuallyExclusive makes it an error to set more than one of these options, like Ansible's mutually_exclusive.
func (s *Set) MutuallyExclusive(names ...string) {
	s.rules = append(s.rules, func() error {
		if len(names)-len(s.missing(names)) > 1 {
			return fmt.Errorf("parameters are mutually exclusive: %s", strings.Join(names, "|"))
		}
		return nil
	})
}

// RequiredTogether makes it an error to set only some of these options, like Ansible's required_together.
func (s *Set) RequiredTogether(names ...string) {
	s.rules = append(s.rules, func() error {
		if missing := len(s.missing(names)); missing > 0 && missing < len(names) {
			return fmt.Errorf("parameters are required together: %s", strings.Join(names, ", "))
		}
		return nil
	})
}

// RequiredOneOf makes it an error to set none of these options, like Ansible's required_one_of.
func (s *Set) RequiredOneOf(names ...string) {
	s.rules = append(s.rules, func() error {
		if len(s.missing(names)) == len(names) {
			return fmt.Errorf("one of the following is required: %s", strings.Join(names, ", "))
		}
		return nil
	})
}

// RequiredIf makes the options in names required while option has the given value, like Ansible's required_if.
func (s *Set) RequiredIf(option, value string, names ...string) {
	s.rules = append(s.rules, func() error {
		actual := s.given[option]
		if actual == nil {
			actual = s.Find(option).DefaultTo
		}
		if missing := s.missing(names); object.Equal(actual, value) && len(missing) > 0 {
			return fmt.Errorf("%s is %s but all of the following are missing: %s", option, value, strings.Join(missing, ", "))
		}
		return nil
	})
}
