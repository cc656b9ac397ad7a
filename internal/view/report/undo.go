package report

// UndoVerdict is what the report of an undo says before anything else. Each list has one line for each object or task.
type UndoVerdict struct {
	// Runs names what is undone, such as "run 3".
	Runs           string   `json:"runs"`
	CannotComeBack []string `json:"cannotComeBack"`
	// LeftInPlace has the objects that the runs created, and that are spared because they may hold data.
	LeftInPlace []string `json:"leftInPlace"`
	// Conflicts has the later changes that are in the way. IsForced is set if the undo overwrites them.
	Conflicts []string `json:"conflicts"`
	IsForced  bool     `json:"forced"`
	// StillBeingDeleted has the objects whose deletion had begun before the undo, and for which it waits.
	StillBeingDeleted []string `json:"stillBeingDeleted"`
}

// IsComplete reports whether the undo takes back all that the runs did.
func (u *UndoVerdict) IsComplete() bool { return len(u.CannotComeBack)+len(u.LeftInPlace) == 0 }

// IsBlockedByConflicts reports whether conflicts keep the undo from writing anything.
func (u *UndoVerdict) IsBlockedByConflicts() bool { return len(u.Conflicts) > 0 && !u.IsForced }

// headline returns the report's first sentence, given the sentence that counts its changes.
func (u *UndoVerdict) headline(counts string, hasChanges bool) string {
	switch {
	case u.IsBlockedByConflicts():
		return "Later changes conflict with the undo of " + u.Runs + ". With --force: " + counts
	case !hasChanges && len(u.StillBeingDeleted) > 0:
		return "The undo of " + u.Runs + " only waits for deletions that have begun."
	case !hasChanges && u.IsComplete():
		return "Nothing of " + u.Runs + " is left to undo."
	case !hasChanges:
		return "Part of " + u.Runs + " is not undone, and nothing more is written."
	case u.IsComplete():
		return "Undo of " + u.Runs + ": " + counts
	}
	return "Undo of only part of " + u.Runs + ": " + counts
}

func (u *UndoVerdict) findings() []finding {
	if u == nil {
		return nil
	}
	lines := func(texts []string) []findingLine { return linesOf(texts, func(text string) string { return text }) }
	losses, conflicts := lines(u.CannotComeBack), "Conflicts"
	for i := range losses {
		losses[i].weight = neverFolded
	}
	if u.IsForced {
		conflicts = "Overwritten, because of --force"
	}
	return []finding{
		{"Cannot come back", losses}, {"Left in place", lines(u.LeftInPlace)}, {conflicts, lines(u.Conflicts)},
		{"Still being deleted", lines(u.StillBeingDeleted)},
	}
}

// forJSON returns the verdict with empty lists in place of nulls.
func (u *UndoVerdict) forJSON() *UndoVerdict {
	if u == nil {
		return nil
	}
	return &UndoVerdict{u.Runs, notNull(u.CannotComeBack), notNull(u.LeftInPlace), notNull(u.Conflicts), u.IsForced,
		notNull(u.StillBeingDeleted)}
}
