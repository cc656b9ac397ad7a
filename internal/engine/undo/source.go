package undo

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// SourceOf returns the task under which a write of the running pass is shown and recorded. That is the task which the current
// step takes back, with every no_log and hidden_fields under which the object has been written.
func (u *Undo) SourceOf(ref object.Ref) history.Source {
	step := u.current.Load()
	source := history.Source{Task: step.Source.Task, Host: step.Source.Host}
	entries := u.entriesByID[ref.ID()]
	if step.Release != nil {
		entries = slices.Concat(entries, step.Release.Entries)
	}
	for _, e := range entries {
		source.NoLog = source.NoLog || e.Source.NoLog
		for _, path := range e.Source.HiddenFields {
			if !slices.ContainsFunc(source.HiddenFields, func(known object.Path) bool { return slices.Equal(known, path) }) {
				source.HiddenFields = append(source.HiddenFields, path)
			}
		}
	}
	return source
}
