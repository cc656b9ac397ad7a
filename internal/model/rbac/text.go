package rbac

import (
	"fmt"
	"slices"
	"strings"
)

// String describes the change in one line, with all its subjects and permissions.
func (c PermissionChange) String() string { return c.ShortString(0) }

// ShortString is like String, but uses about limit characters for the permissions, or no limit if that is 0. It says
// how many subjects and resources it omits, and never omits a sensitive permission that is gained.
func (c PermissionChange) ShortString(limit int) string {
	parts := formatRights(c.Rights, limit, c.Effect != Loses, PermissionGroup.String)
	for _, role := range c.UnreadRoles {
		parts = append(parts, fmt.Sprintf("all that %s grants, which could not be read", role))
	}
	for _, role := range c.MissingRoles {
		parts = append(parts, fmt.Sprintf("all that %s will grant, which does not exist", role))
	}
	const mostSubjects = 8
	subjects := joinRefs(c.Subjects)
	if more := len(c.Subjects) - mostSubjects; limit > 0 && more > 0 {
		subjects = fmt.Sprintf("%s and %d more", joinRefs(c.Subjects[:mostSubjects]), more)
	}
	text := fmt.Sprintf("%s %s %s: %s", subjects, c.verb(), c.scope(), strings.Join(parts, "; "))
	switch {
	case c.MayAggregate:
		text += " (its new label may aggregate it, and the ClusterRoles could not be listed)"
	case c.BindingsUnknown:
		text += " (its bindings could not be listed)"
	case c.ListsUnboundRoles():
		text += " (bound to nobody)"
	case len(c.Roles) > 0:
		text += " (through " + joinRefs(c.Roles) + ")"
	}
	if len(c.Retained) > 0 {
		text += "; of that, only this stays: " + strings.Join(formatRights(c.Retained, limit, false, c.kept), "; ")
	}
	return text
}

func (c PermissionChange) verb() string {
	if len(c.Subjects) == 1 {
		return string(c.Effect)
	}
	return map[GainOrLoss]string{Gains: "gain", GainsTemporarily: "gain for a time", Loses: "lose"}[c.Effect]
}

func (c PermissionChange) scope() string {
	switch {
	case c.Namespace != "":
		return "in " + c.Namespace
	case c.ListsUnboundRoles():
		return "wherever bound"
	}
	return "cluster-wide"
}

func (c PermissionChange) kept(right PermissionGroup) string {
	if right.Namespace == c.Namespace {
		return right.String()
	}
	return right.String() + " in " + right.Namespace
}

func joinRefs(names []Ref) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.String()
	}
	return strings.Join(texts, ", ")
}

func formatRights(rights []PermissionGroup, limit int, keepsSensitive bool, say func(PermissionGroup) string) (parts []string) {
	room, leftOut := limit, []string{}
	for _, right := range rights {
		text := say(right)
		if room -= len(text); limit == 0 || room >= 0 || right.Sensitive && keepsSensitive {
			parts = append(parts, text)
		} else {
			leftOut = slices.Concat(leftOut, right.Resources, right.URLs)
		}
	}
	switch {
	case len(leftOut) == 0:
		return parts
	case len(leftOut) == 1:
		return append(parts, "rights on "+leftOut[0])
	case len(parts) == 0:
		return []string{fmt.Sprintf("rights on %d resources", len(leftOut))}
	}
	return append(parts, fmt.Sprintf("rights on %d more resources", len(leftOut)))
}

// Masked returns a copy of the change with mask applied to every name, verb, resource and URL.
func (c PermissionChange) Masked(mask func(string) string) PermissionChange {
	for _, names := range []*[]Ref{&c.Subjects, &c.Roles, &c.UnreadRoles, &c.MissingRoles} {
		*names = slices.Clone(*names)
		for i, name := range *names {
			(*names)[i].Name = mask(name.Name)
		}
	}
	for _, rights := range []*[]PermissionGroup{&c.Rights, &c.Retained} {
		*rights = slices.Clone(*rights)
		for i := range *rights {
			right := &(*rights)[i]
			for _, texts := range []*[]string{&right.Verbs, &right.Resources, &right.Names, &right.URLs} {
				*texts = slices.Clone(*texts)
				for j, text := range *texts {
					(*texts)[j] = mask(text)
				}
			}
		}
	}
	return c
}
