package option

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ParseResult holds the secrets and warnings that parsing found. It is filled in even if parsing fails.
type ParseResult struct {
	Secrets  []string // the values of secret options
	Warnings []string
}

type parser struct {
	ParseResult
	plugin  string
	parents []string
}

// Parse validates a task's arguments and stores them in the bound variables. A null counts as not set. The error
// messages are Ansible's own, because playbooks match them.
func (s *Set) Parse(plugin string, args map[string]any) (ParseResult, error) {
	p := &parser{plugin: plugin}
	err := s.parse(p, args)
	return p.ParseResult, err
}

// DropUndeclaredArgs removes the listed names from args if they are not declared options. It is for arguments that an
// action group's defaults give to every module.
func (s *Set) DropUndeclaredArgs(args map[string]any, names []string) {
	for _, name := range names {
		if s.Find(name) == nil {
			delete(args, name)
		}
	}
}

func parseNested[T any](p *parser, name string, fields map[string]any, into *T, suboptions func(*Set, *T)) error {
	s := &Set{}
	suboptions(s, into)
	p.parents = append(p.parents, name)
	defer func() { p.parents = p.parents[:len(p.parents)-1] }()
	return s.parse(p, fields)
}

func (s *Set) parse(p *parser, args map[string]any) error {
	s.gather(p, args)
	if err := s.checkPresence(); err != nil {
		return p.within(err)
	}
	for _, o := range s.Options {
		value := s.given[o.Name]
		if value == nil {
			value = o.DefaultTo
		}
		if value == nil {
			continue
		}
		if err := o.store(value, p); err != nil {
			if o.Suboptions != nil {
				return err
			}
			return p.within(err)
		}
	}
	return s.checkKnown(p, args)
}

// gather collects each option's value from its name, its aliases or its environment variables.
func (s *Set) gather(p *parser, args map[string]any) {
	s.given = map[string]any{}
	for _, o := range s.Options {
		value := args[o.Name]
		for _, alias := range o.AliasNames {
			if args[alias] == nil {
				continue
			}
			if args[o.Name] != nil {
				p.Warnings = append(p.Warnings, fmt.Sprintf("Both option %s and its alias %s are set.", o.Name, alias))
			}
			value = args[alias]
		}
		for _, variable := range o.Variables {
			if fromEnv := os.Getenv(variable); value == nil && fromEnv != "" {
				value = fromEnv
			}
		}
		s.given[o.Name] = value
		if o.IsSecret {
			object.ReplaceScalars(value, func(scalar any) any {
				if secret, _ := toString(scalar); scalar != nil && secret != "" {
					p.Secrets = append(p.Secrets, secret)
				}
				return scalar
			})
		}
	}
}

func (s *Set) checkPresence() error {
	var required []string
	for _, o := range s.Options {
		if o.IsRequired {
			required = append(required, o.Name)
		}
	}
	if missing := s.missing(required); len(missing) > 0 {
		slices.Sort(missing)
		return fmt.Errorf("missing required arguments: %s", strings.Join(missing, ", "))
	}
	for _, rule := range s.rules {
		if err := rule(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) checkKnown(p *parser, args map[string]any) error {
	var unknown []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if s.Find(name) == nil {
			unknown = append(unknown, strings.Join(append(slices.Clip(p.parents), name), "."))
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	var names, aliases []string
	for _, o := range s.Options {
		names = append(names, o.Name)
		aliases = append(aliases, o.AliasNames...)
	}
	slices.Sort(names)
	slices.Sort(aliases)
	supported := strings.Join(names, ", ")
	if len(aliases) > 0 {
		supported += " (" + strings.Join(aliases, ", ") + ")"
	}
	// This is Ansible's message.
	return fmt.Errorf("Unsupported parameters for (%s) module: %s. Supported parameters include: %s.",
		p.plugin, strings.Join(unknown, ", "), supported)
}

// Find returns the option with this name or alias, or nil.
func (s *Set) Find(name string) *Option {
	for _, o := range s.Options {
		if o.Name == name || slices.Contains(o.AliasNames, name) {
			return o
		}
	}
	return nil
}

func (s *Set) missing(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), s.WasGiven)
}

func (o *Option) checkChoices(converted any) error {
	if len(o.ChoiceNames) == 0 {
		return nil
	}
	choices := strings.Join(o.ChoiceNames, ", ")
	switch v := converted.(type) {
	case *string:
		// YAML reads an unquoted true as a boolean, which converts to "True", although the choice is "true".
		if lower := strings.ToLower(*v); (*v == "True" || *v == "False") && slices.Contains(o.ChoiceNames, lower) {
			*v = lower
		}
		if !slices.Contains(o.ChoiceNames, *v) {
			return fmt.Errorf("value of %s must be one of: %s, got: %s", o.Name, choices, *v)
		}
	case *[]string:
		unmatched := slices.DeleteFunc(slices.Clone(*v), func(item string) bool { return slices.Contains(o.ChoiceNames, item) })
		if len(unmatched) > 0 {
			return fmt.Errorf("value of %s must be one or more of: %s. Got no match for: %s",
				o.Name, choices, strings.Join(unmatched, ", "))
		}
	}
	return nil
}

func (p *parser) within(err error) error {
	if len(p.parents) == 0 {
		return err
	}
	return fmt.Errorf("%w found in %s", err, strings.Join(p.parents, " -> "))
}
