package known

import (
	"maps"
	"slices"
)

func Verbs(program string) []string { return slices.Sorted(maps.Keys(toolFor(program).verbs)) }

func TakesValue(program, verb, name string) (takesValue, isKnown bool) {
	t := toolFor(program)
	for _, table := range []flags{t.verbs[verb].flags, t.common, t.global} {
		if f, found := table[name]; found {
			return !f.role.isSwitch(), f.role != forbiddenForVerb
		}
	}
	return false, false
}
